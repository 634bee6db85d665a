"""momentum.py in zipline-reloaded, as `zipline run -f algorithm.py` would take it."""

from zipline.api import date_rules, order_target_percent, schedule_function, symbols


def initialize(context):
    context.assets = symbols("IEF", "QQQ", "SPY")
    schedule_function(rebalance, date_rules.month_start())


def rebalance(context, data):
    closes = data.history(context.assets, "price", 127, "1d")
    momentum = closes.iloc[-1] / closes.iloc[0] - 1
    if momentum.isna().any():
        return
    inverse = 1 / closes[momentum.nlargest(2).index].pct_change().tail(63).std()
    for asset in context.assets:
        order_target_percent(asset, inverse.get(asset, 0) / inverse.sum())
