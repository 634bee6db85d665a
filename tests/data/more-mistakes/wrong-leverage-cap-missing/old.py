import numpy as np
import pandas as pd

MIX = pd.Series({"SPY": 0.5, "TLT": 0.3, "GLD": 0.2})


def weights(prices):
    pnl = prices[MIX.index].pct_change().dropna() @ MIX
    lever = (0.07 / (pnl.rolling(42).std() * np.sqrt(252))).dropna().clip(upper=1)
    return pd.DataFrame(np.outer(lever, MIX), index=lever.index, columns=MIX.index)
