import pandas as pd


class Regime:
    def fit(self, turbulence):
        self.limit = turbulence.quantile(0.8)
        return self

    def predict(self, turbulence):
        return (turbulence > self.limit).astype(float)


def weights(prices):
    turbulence = prices["SPY"].pct_change().rolling(21).std().dropna()
    stress = Regime().fit(turbulence).predict(turbulence)
    return pd.DataFrame({"SPY": 1 - stress, "IEF": stress})
