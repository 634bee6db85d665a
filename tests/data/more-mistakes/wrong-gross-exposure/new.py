import numpy as np
import pandas as pd

LEG = 1.0


def weights(prices):
    p = prices.to_numpy()
    order = np.argsort(p[5:] / p[:-5], axis=1, kind="stable")
    book = np.zeros(order.shape)
    np.put_along_axis(book, order[:, :2], LEG / 2, axis=1)
    np.put_along_axis(book, order[:, -2:], -LEG / 2, axis=1)
    return pd.DataFrame(book, index=prices.index[5:], columns=prices.columns)
