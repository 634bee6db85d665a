import contextlib
from types import SimpleNamespace

import pandas as pd
from zipline import api
from zipline.pipeline import Pipeline
from zipline.pipeline.data import USEquityPricing

from parity_pipeline.engines.backtesters.zipline import record_targets


def weights(prices, script):
    def initialize(context):
        api.attach_pipeline(Pipeline({"close": USEquityPricing.close.latest}), "closes")

    def handle_data(context, data):
        for kind, name, amount in script.get(f"{api.get_datetime():%Y-%m-%d}", []):
            asset = api.symbol(name)
            if kind in ("target", "one_target"):
                api.order_target_percent(asset, target=amount)
            elif kind == "close":
                api.order_target(asset, 0)
            elif kind == "shares":
                api.order(asset, amount)
            elif kind == "money":
                api.order_target_value(asset, amount)
            elif kind == "limit":
                api.order_target_percent(asset, 0.5, limit_price=amount)
            elif kind == "cancelled":
                api.cancel_order(api.order_target_percent(asset, amount))
            elif kind == "behind_the_back":
                api.batch_market_order(pd.Series({asset: amount}))
            elif kind == "caught":
                with contextlib.suppress(Exception):
                    api.order_percent(asset, amount)
            elif kind == "current":
                api.order_target_percent(asset, data.current(asset, "price") / amount)
            elif kind == "history":
                api.order_target_percent(asset, data.history(asset, "close", 3, "1d").iloc[0] / amount)
            elif kind == "pipeline":
                api.order_target_percent(asset, api.pipeline_output("closes")["close"][asset] / amount)

    return record_targets(SimpleNamespace(initialize=initialize, handle_data=handle_data), prices)
