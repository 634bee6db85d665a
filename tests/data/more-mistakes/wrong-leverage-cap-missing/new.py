import pandas as pd


def weights(prices):
    mix = {"SPY": 0.5, "TLT": 0.3, "GLD": 0.2}
    basket = sum(prices[name].pct_change() * share for name, share in mix.items())
    realised = (basket.rolling(42).var() * 252).pow(0.5).dropna()
    gearing = 0.07 / realised
    return pd.DataFrame({name: gearing * share for name, share in mix.items()})
