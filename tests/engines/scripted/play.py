"""A tool for `Function.apply`: it gives a scripted strategy its orders, so that one worker serves every test.

A script maps dates to steps, each `[kind, asset, amount]`. The kinds are `target`, `close`, and each backtester's own.
"""


def run(function, prices, script):
    table = function(prices, script)
    rows = {f"{day:%Y-%m-%d}": row for day, row in table.to_dict("index").items()}
    return {"rows": rows, "notes": table.attrs["notes"]}
