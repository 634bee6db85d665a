import numpy as np
import pandas as pd


def weights(prices):
    r = prices["EEM"].dropna().pct_change().dropna()
    vol = np.sqrt(252 * (r**2).ewm(alpha=0.06, adjust=False).mean())
    return (0.08 / vol).clip(upper=1.5).iloc[20:].to_frame("EEM")
