import numpy as np
import pandas as pd


def weights(prices):
    ratio = (prices["EFA"] / prices["EEM"]).dropna()
    z = (ratio - ratio.rolling(30).mean()) / ratio.rolling(30).std()
    side = pd.Series(np.select([z > 1.5, z < -1.5], [-1.0, 1.0], 0.0), index=z.index)
    return pd.DataFrame({"EFA": side / 2, "EEM": -side / 2})
