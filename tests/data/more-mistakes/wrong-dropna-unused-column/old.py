import pandas as pd


def weights(prices):
    df = pd.DataFrame({"px": prices["VNQ"]})
    df["hi"] = df.px.rolling(40).max()
    df["lo"] = df.px.rolling(40).min()
    df["k"] = 100 * (df.px - df.lo) / (df.hi - df.lo)
    df["yearly"] = df.px.pct_change(252)
    df = df.dropna()
    df["VNQ"] = (df.k > 50) * 1.0
    df["IEF"] = 1 - df.VNQ
    return df[["VNQ", "IEF"]]
