"""An engine for protocol 1: 60/40 on every session."""

import json
import sys

request = json.load(sys.stdin)
assert request["protocol"] == 1 and request["engine"] == "v04" and request["name"] == "fixed"
weights = request["strategy"]["rules"]["weights"]
dates = [day for day in request["prices"]["SPY"]["dates"] if request["from"] <= day <= request["to"]]
json.dump([{"date": f"{day}T00:00:00.000Z", "weights": weights, "rebalance": True} for day in dates], sys.stdout)
