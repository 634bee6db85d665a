import pandas as pd


def sensitivity(asset, market):
    joint = asset.rolling(120).corr(market)
    return joint * asset.rolling(120).std() / market.rolling(120).std()


def weights(prices):
    moves = prices / prices.shift() - 1
    betas = {name: sensitivity(moves[name], moves["SPY"]) for name in ("EEM", "EFA", "QQQ", "VNQ", "GLD")}
    place = pd.DataFrame(betas).dropna().rank(axis=1, ascending=False)
    return (place < 3) / 2
