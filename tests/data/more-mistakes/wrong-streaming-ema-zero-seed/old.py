import pandas as pd


def weights(prices):
    spy = prices["SPY"].dropna()
    ema = spy.ewm(span=150, adjust=False).mean()
    risk_on = (spy > ema).iloc[20:].astype(float)
    return pd.DataFrame({"SPY": risk_on, "TLT": 1 - risk_on})
