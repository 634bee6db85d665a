import pandas as pd


def weights(prices):
    vol = prices["SPY"].pct_change().rolling(21).std().dropna()
    calm = vol <= vol.expanding().quantile(0.8)
    return pd.DataFrame({"SPY": calm, "IEF": ~calm}).astype(float)
