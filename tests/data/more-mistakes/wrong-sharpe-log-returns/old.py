import pandas as pd


def sharpe(returns, window=63):
    return returns.rolling(window).mean() / returns.rolling(window).std() * 252**0.5


def weights(prices):
    return (
        prices.pct_change()
        .pipe(sharpe)
        .dropna()
        .rank(axis=1, ascending=False)
        .le(2)
        .div(2)
    )
