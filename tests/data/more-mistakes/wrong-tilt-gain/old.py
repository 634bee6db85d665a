import pandas as pd


def weights(prices):
    df = prices[["GLD"]].dropna().reset_index(names="date")
    er = df.GLD.diff(10).abs() / df.GLD.diff().abs().rolling(10).sum()
    df["sc"] = (er * (2 / 3 - 2 / 31) + 2 / 31) ** 2
    df.loc[9, "kama"] = df.loc[9, "GLD"]
    for i in range(10, len(df)):
        df.at[i, "kama"] = df.at[i - 1, "kama"] + df.at[i, "sc"] * (df.at[i, "GLD"] - df.at[i - 1, "kama"])
    df["w"] = (0.5 + 10 * (df.GLD / df.kama - 1)).clip(0, 1)
    return df.set_index("date")[["w"]].iloc[10:].set_axis(["GLD"], axis=1)
