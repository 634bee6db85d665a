"""v0.3's stored form, and its live history of allocation ids."""

import json
from functools import reduce
from operator import getitem

import pytest
from msgspec.structs import replace

from parity_pipeline import InputError, check, port
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.v03.schema import parse_strategy
from parity_pipeline.livefolio.v03.stored import expand_history
from tests.support.build import CASES, DATA, PRICES, case, read_report, write_pair
from tests.support.reference import history_of

STORED = DATA / "conformance/stored"
NAMES = sorted(path.stem for path in STORED.glob("*.json") if "." not in path.stem)
HISTORY = json.loads((STORED / "partial-cash.history.json").read_text())


def stored(name):
    return json.loads((STORED / f"{name}.json").read_text())


def file_of(value, path="v03.json"):
    return File(path, json.dumps(value).encode())


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_strategy_has_its_case_s_answers(parity, name):
    expected = json.loads((CASES / name / "expected.json").read_text())
    folder = write_pair(name, case(name, v03=stored(name)))
    assert history_of(parity("targets", folder, "--engine", "v03", "--prices", PRICES).out) == expected["v03"]
    parity("check", folder, "--prices", PRICES, "--out", "out")
    wanted = expected["gate"] | {"cause": expected["cause"]}
    assert {key: read_report()["pairs"][0][key] for key in wanted} == wanted
    own, plain = port(stored(name)), port(CASES / name)
    assert (own.spec, own.is_exact, len(own.obstacles)) == (plain.spec, plain.is_exact, len(plain.obstacles))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("definition", 0, "signalIds"), [21, 99], "rules.definition[0].signalIds[1]: 99 is not the id of any entry"),
        (("definition", 0, "signalIds"), [], "rules.definition[0].signalIds: every rule but the last"),
        (("definition", 1, "signalIds"), [21], "rules.definition[1].signalIds: every rule but the last"),
        (("definition", 0, "signalIds"), [21] * 20_001, "rules.definition: more signals than the limit"),
        (("definition", 1, "allocationId"), 21, "rules.definition[1].allocationId: 21 is not the id"),
        (("signals", 0, "indicatorId2"), 7, "rules.signals[0].indicatorId2: 7 is not the id"),
        (("signals", 0, "tolerence"), 2, "rules.signals[0]: unknown key `tolerence`"),
        (("indicators", 1, "id"), 31, "rules.indicators[1].id: 31 is the id of rules.indicators[0] too"),
        (("indicators", 0, "lookback"), 0, "rules.indicators[0].lookback: write a whole number from 1"),
        (("indicators", 0, "delay"), -1, "rules.indicators[0].delay: write a whole number from 0"),
        (("indicators", 0, "tickerId"), None, "rules.indicators[0].tickerId: a SMA needs the id of a ticker"),
        (("indicators", 0, "tickerId"), 5, "rules.indicators[0].tickerId: 5 is not the id"),
        (("indicators", 0, "type"), "MACD", "rules.indicators[0].type: 'MACD' is unknown"),
        (("indicators", 0, "type"), "VIX", "rules.indicators[0].tickerId: a VIX cannot have a leveraged ticker"),
        (("indicators", 0, "type"), "Month", "rules.indicators[0].tickerId: a Month cannot have a leveraged ticker"),
        (("indicators", 0, "type"), "Threshold", "rules.indicators[0]: missing key `threshold`"),
        (("tickers", 0, "symbol"), "CASHX", "rules.tickers[0].symbol: what an indicator on cash"),
        (("allocations", 1, "holdings"), {"IEF?E=0.01": 1}, "rules.allocations[1].holdings: 'IEF?E=0.01' is not an"),
        (("allocations", 1, "holdings"), {"IEF": 0.5}, "rules.allocations[1].holdings: the weights add up to 0.5"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_points_into_the_stored_file(path, value, message):
    strategy = stored("leveraged-signal")
    reduce(getitem, path[:-1], strategy["rules"])[path[-1]] = value
    with pytest.raises(InputError) as refusal:
        parse_strategy(file_of(strategy))
    assert str(refusal.value).startswith(f"v03.json: {message}")


def test_values_that_a_type_does_not_use_are_ignored():
    strategy = stored("leveraged-signal")
    average, price = strategy["rules"]["indicators"]
    price |= {"lookback": 7, "threshold": 3, "unit": "furlongs"}
    average |= {"type": "Threshold", "threshold": 400, "unit": "$", "delay": 2, "tickerId": 404}
    plain = case("leveraged-signal")["v03"]
    plain["rules"][0]["when"][0]["indicator2"] = {"type": "Threshold", "threshold": 400}
    assert replace(parse_strategy(file_of(strategy)), is_stored=False) == parse_strategy(file_of(plain))


def test_only_the_stored_form_has_an_id():
    with pytest.raises(InputError, match="unknown key `id`"):
        parse_strategy(file_of(case("canonical")["v03"] | {"id": 1}))


def test_explanations_and_obstacles_point_into_the_stored_file(parity):
    pair = case("and-of-signals", v03=stored("and-of-signals"))
    rules = pair["v04"]["rules"]
    rules["then"], rules["else"] = rules["else"], rules["then"]
    run = parity("explain", write_pair("pair", pair), "--prices", PRICES)
    assert ("rules.definition[" in run.out, "rules[" in run.out) == (True, False)
    assert port(stored("band-weekly")).obstacles[0].startswith("rules.definition[0].signalIds[0]: ")


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_history_of_allocation_ids_is_checked(prices, is_nested):
    strategy = stored("partial-cash")

    def failed_checks(history):
        history = {"1": {"2020-06-05": 0}, str(strategy["id"]): history} if is_nested else history
        return check(case("partial-cash", v03=strategy, v03_history=history), prices).pairs[0].failed_checks

    (other,) = set(HISTORY.values()) - {HISTORY["2024-03-05"]}
    assert (failed_checks(HISTORY), failed_checks(HISTORY | {"2024-03-05": other})) == ([], ["history_agrees"])


@pytest.mark.parametrize(
    ("history", "message"),
    [
        ({"2020-06-05": 404}, "history: 2020-06-05: 404 is not the id of any entry"),
        ({"2020-06-05": 18, "2020-06-31": 18}, "history: '2020-06-31': not a date"),
        ({"2020-06-05": None}, "history: 2020-06-05: None is not the id of any entry"),
        ({"1": HISTORY}, "history: holds no history of v03.json, which has the id"),
    ],
)
def test_a_bad_history_is_refused(history, message):
    with pytest.raises(InputError, match=message):
        expand_history(file_of(history, "history"), file_of(stored("partial-cash")))


def test_allocation_ids_need_the_stored_form():
    with pytest.raises(InputError, match="lists allocation ids, so"):
        expand_history(file_of(HISTORY, "history"), file_of(case("partial-cash")["v03"]))


@pytest.mark.parametrize(
    "data",
    [b"date,SPY\n2020-06-05,1\n", b"PAR1\xff", b"{}", b'[{"date": "2020-06-05"}]', b'{"2020-06-05": {"SPY": 1}}'],
)
def test_any_other_history_is_left_as_it_is(data):
    assert expand_history(File("history", data), file_of(stored("partial-cash"))) == File("history", data)
