import numpy as np
import pandas as pd


def score(returns):
    risk = returns[returns < 0].std()
    return returns.mean() / risk


def weights(prices):
    returns = prices.pct_change().iloc[1:]
    month = returns.index.to_period("M")
    rows = {}
    for day in returns.index[~month.duplicated(keep="last")]:
        history = returns.loc[:day].tail(126)
        if len(history) == 126:
            best = score(history).nlargest(3).index
            rows[day] = pd.Series(1 / 3, index=best)
    return pd.DataFrame(rows).T.fillna(0.0)
