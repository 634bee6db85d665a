"""What `proved` and `conditional` claim, held to the gate on random prices, listing dates and ranges."""

from collections import Counter
from copy import deepcopy
from random import Random

import msgspec
import numpy as np

from parity_pipeline import check, load_prices, port
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.proof.equivalence import Equivalence
from parity_pipeline.livefolio.v03.schema import parse_strategy
from parity_pipeline.livefolio.v04.schema import parse_spec
from tests.support import reference
from tests.support.build import literal_port, nodes
from tests.support.generate import SYMBOLS, closes_by_date, edit_port, random_macro_prices, random_strategy


def doubtful_pair(random):
    """A port that is right, or wrong in a way that many histories hide."""
    macro = random.choice((0, 0, 0.5))
    longest = random.choice((2, 21))  # with 2, warm-ups often tie
    v03 = random_strategy(random, longest=longest, bands=random.choice((0, 0.5)), delays=0.1, macro=macro)
    v03["freq"] = random.choice(("Daily", "Daily", "Daily", "Weekly", "Monthly"))
    rules = v03["rules"]
    for signal in (one for rule in rules[:-1] for one in rule["when"] if "tolerance" in one):
        signal["tolerance"] *= random.choice((1, 8))  # a wide band keeps its first state for long
    if random.random() < 0.3:  # a signal that matters only while another has no value, or not at all
        random.choice(rules)["hold"] = random.choice(rules)["hold"]
    ported = deepcopy(v03)
    if random.random() < 0.2 and len(rules) > 2:
        del ported["rules"][random.randrange(len(rules) - 1)]
    v04 = deepcopy(port(ported).spec if macro or random.random() < 0.7 else literal_port(ported))
    conds = [node["cond"] for _, node in nodes(v04["rules"]) if node["op"] == "if"]
    edit = random.random()
    if edit < 0.2:
        symbol, period = random.choice(SYMBOLS), random.choice((1, 2, 10, 20))
        asset = {"id": f"us:{symbol}", "symbol": symbol}
        v04["features"].append({"id": "spare", "kind": "sma", "asset": asset, "period": period})
    elif edit < 0.3 and conds:
        cond = random.choice(conds)
        cond["op"] += "e" if "id" not in cond and cond["op"] != "eq" else ""
    elif edit < 0.4:
        used = {side["ref"] for cond in conds for side in (cond["left"], cond["right"]) if isinstance(side, dict)}
        v04["features"] = [feature for feature in v04["features"] if feature["id"] in used]
    elif edit < 0.55 and conds and not macro:
        edit_port(random, v04)
    return {"v03": v03, "v04": v04}


def claim_of(pair):
    old, new = (File(side, msgspec.json.encode(pair[side])) for side in ("v03", "v04"))
    finding = Equivalence(parse_strategy(old), parse_spec(new), 1e-6).decide()
    return "conditional" if finding.condition else "unproved" if finding.why_unproved else "proved"


def listed_at_random(random):
    frame = random_macro_prices(random.getrandbits(32), ties=random.random() < 0.3)
    for symbol in frame:
        frame.loc[frame.index[: random.choice((0, random.randint(0, 30), random.randint(0, 300)))], symbol] = np.nan
    return frame


def date_when_bands_have_settled(v03, bars, window):
    """By when each band's result has been the same for any memory, on some date of the window."""
    dates = []
    for signal in (one for rule in v03["rules"] for one in rule.get("when", []) if one.get("tolerance")):
        left, right = (reference.v03_values(signal[side], bars, window) for side in ("indicator1", "indicator2"))
        outside = (
            day
            for day in window
            if day in left and day in right
            if len({reference.v03_result(signal, left[day], right[day], memory) for memory in (None, True, False)}) == 1
        )
        dates.append(next(outside, None))
    return None if None in dates else max(dates)


def keeps_its_condition(pair, report, bars):
    if set(report[pair["name"]].failed_checks) - {"weights_agree", "not_vacuous"}:
        return False
    result = report[pair["name"]]
    window = slice(str(result.compare_from), str(result.compare_to))
    old, new = (report.targets(pair["name"], side).loc[window] for side in ("v03", "v04"))
    differs = (old.sub(new, fill_value=0).abs() > 1e-6).any(axis=1)
    settled = date_when_bands_have_settled(pair["v03"], bars, list(old.index.date))
    return settled is None or not differs.loc[str(settled) :].any()


def trial(seed, *, pairs, histories):
    """The pairs whose claim was broken, and counts of the claims and of the gate's runs."""
    random, counts, broken = Random(seed), Counter(), []
    drawn = [doubtful_pair(random) | {"name": str(number)} for number in range(pairs)]
    claims = {pair["name"]: claim_of(pair) for pair in drawn}
    counts.update(claims.values())
    claimed = [pair for pair in drawn if claims[pair["name"]] != "unproved"]
    for _ in range(histories):
        frame = listed_at_random(random)
        for pair in claimed:
            start, end = sorted(random.choices(frame.index.date, k=2))
            pair["from"], pair["to"] = random.choice((None, "2021-12-01", start)), random.choice((None, end))
        report, bars = check(claimed, load_prices(frame)), closes_by_date(frame)
        for pair, result in zip(claimed, report.pairs, strict=True):
            fails, claim = bool(set(result.failed_checks) - {"not_vacuous"}), claims[pair["name"]]
            counts[claim, "fail" if fails else "error" if result.error else "hold"] += 1
            if fails and not (claim == "conditional" and keeps_its_condition(pair, report, bars)):
                broken.append(deepcopy(pair))
    return broken, counts


def test_no_claim_is_broken_by_any_listing_dates_or_range():
    broken, counts = trial(seed=1, pairs=1000, histories=15)
    assert broken == []
    assert min(counts["proved"], counts["conditional"], counts["unproved"]) > 25
    assert counts["proved", "hold"] > 10 * counts["proved", "error"]
    assert counts["conditional", "fail"] > 10
