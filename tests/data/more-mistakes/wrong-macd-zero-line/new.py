import pandas as pd


class Macd:
    def __init__(self, close, short=12, long=26, smooth=9):
        self.line = self.ema(close, short) - self.ema(close, long)
        self.trigger = self.ema(self.line, smooth)

    @staticmethod
    def ema(series, length):
        return series.ewm(alpha=2 / (length + 1), adjust=False).mean()

    @property
    def histogram(self):
        return self.line - self.trigger


def weights(prices):
    bullish = Macd(prices["QQQ"].dropna()).histogram.iloc[35:] > 0
    return pd.DataFrame({"QQQ": bullish, "IEF": ~bullish}).astype(float)
