import pandas as pd


def weights(prices):
    return (
        prices[["SPY", "EFA", "TLT"]]
        .pct_change(63)
        .dropna()
        .pipe(lambda m: m.groupby(m.index.to_period("M")).tail(1))
        .pipe(lambda m: m.eq(m.max(axis=1), axis=0).astype(float))
        .reindex(prices.index)
        .bfill()
        .fillna(0.0)
    )
