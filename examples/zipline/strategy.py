"""The glue that records the targets of algorithm.py."""

import algorithm

from parity_pipeline.engines.backtesters.zipline import record_targets


def weights(prices):
    return record_targets(algorithm, prices, warm_up=126)
