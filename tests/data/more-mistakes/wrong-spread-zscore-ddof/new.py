from collections import deque

import numpy as np
import pandas as pd


def weights(prices):
    window = deque(maxlen=30)
    book = {}
    for bar in prices[["EFA", "EEM"]].dropna().itertuples():
        window.append(bar.EFA / bar.EEM)
        leg = 0.0
        if len(window) == window.maxlen:
            score = (window[-1] - np.mean(window)) / np.std(window)
            if abs(score) > 1.5:
                leg = -0.5 if score > 0 else 0.5
        book[bar.Index] = {"EFA": leg, "EEM": -leg}
    return pd.DataFrame.from_dict(book, orient="index")
