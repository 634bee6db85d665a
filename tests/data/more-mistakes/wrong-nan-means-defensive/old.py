import pandas as pd


def weights(prices):
    tr = prices["EFA"].pct_change(21).rolling(100).mean().dropna()
    return pd.DataFrame({"EFA": tr > 0, "IEF": tr <= 0}).astype(float)
