"""The targets that the SDK would not place."""

import json

import pytest

from parity_pipeline.io.files import File
from parity_pipeline.livefolio.v04.schema import parse_spec

SPY, RATE = {"id": "spy", "symbol": "SPY"}, {"id": "DTB3", "symbol": "T-bill (3 months)", "kind": "macro"}
UNIVERSE = [SPY, RATE, {"id": "spy again", "symbol": "SPY"}, {"id": "rate x2", "symbol": "R2"}]
SYNTHETICS = [
    {"id": "outside", "symbol": "SSO", "underlying": SPY, "leverage": 2},
    {"id": "rate x2", "symbol": "R2", "underlying": RATE, "leverage": 2},
]


@pytest.mark.parametrize(
    ("weights", "reason"),
    [
        ({"spy": 1.5, "DTB3": 0}, None),
        ({"spy": 1.5, "spy again": -0.5}, "'spy again' has the weight -0.5, and v0.4 never goes short"),
        ({"outside": 1}, "'outside' is not in `universe`, so v0.4 would place no order at all"),
        ({"spy": 1, "outside": 0}, "'outside' is not in `universe`, so v0.4 would place no order at all"),
        ({"DTB3": 1}, "'DTB3' is an interest rate, which v0.4 would buy like a share"),
        ({"rate x2": 1}, "'rate x2' is an interest rate, which v0.4 would buy like a share"),
    ],
)
def test_each_reason_has_its_place_even_in_an_unreached_branch(weights, reason):
    rules = {
        "op": "if",
        "cond": {"op": "gt", "left": 1, "right": 0},
        "then": {"op": "allocate", "weights": {"spy": 1}},
        "else": {"op": "allocate", "weights": weights},
    }
    spec = {"kind": "tactical/v1", "universe": UNIVERSE, "synthetics": SYNTHETICS, "features": [], "rules": rules}
    found = parse_spec(File("v04.json", json.dumps(spec).encode())).untradable
    assert found == ((f"rules.else.weights: {reason}",) if reason else ())
