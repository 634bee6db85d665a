"""What `fix` and `port --write` do to files, and what they say."""

import json
import pickle
import tomllib
from datetime import timedelta
from pathlib import Path

import pytest

from parity_pipeline import InputError, check, fix
from parity_pipeline.io import limits
from parity_pipeline.parallel import Runner
from parity_pipeline.tasks import fix as task
from tests.support.build import PRICES, case, write, write_fleet, write_pair

WAIVED = {"reason": 'agreed, "for now"\n# [[waivers]] \x1b', "expires": "2099-01-01"}
RIGHT = case("and-of-signals")


def wrong(name="wrong", pair=RIGHT):
    pair = json.loads(json.dumps(pair)) | {"name": name}
    next(one for one in pair["v04"]["features"] if "period" in one)["period"] += 3
    return pair


def test_a_diff_is_shown_and_only_write_writes(parity):
    port = write_pair("pair", wrong()) / "v04.json"
    before = port.read_bytes()
    run = parity("fix", "pair", "--prices", PRICES)
    assert (run.status, port.read_bytes(), "add --write" in run.err) == (0, before, True)
    assert [line[0] for line in run.out.splitlines() if line[:2] in ("- ", "+ ")] == ["-", "+"]
    assert run.out.endswith("WOULD CHANGE: 1 of 1 pair (1 mended), 0 left failing\n")
    assert parity("fix", "pair", "--prices", PRICES, "--write").status == 0
    assert json.loads(port.read_text()) == RIGHT["v04"]
    assert parity("fix", "pair", "--prices", PRICES, "--write").out == "CHANGED: 0 of 1 pair, 0 left failing\n"


@pytest.mark.parametrize("mode", [0o600, 0o444, 0o775])
def test_layout_mode_and_link_are_kept(prices, mode):
    def saved(pair):
        return ("\ufeff" + json.dumps(pair["v04"], indent="\t") + "\n\n").replace("\n", "\r\n").encode()

    link, real = write_pair("pair", wrong()) / "v04.json", Path("kept.txt")
    real.write_bytes(saved(wrong()))
    real.chmod(mode)
    link.unlink()
    link.symlink_to("../kept.txt")
    assert fix("pair", prices, write=True)
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (saved(RIGHT), mode, True)


def test_a_fleet_s_other_lines_and_keys_stay(parity):
    def saved(pair):
        line = json.dumps(pair).replace('{"name"', '{ "id":1.10 ,"id":"\\u00e9", "name"', 1)
        unknown = json.dumps(wrong("unknown")).replace("SPY", "NONE")
        return f"\ufeff{line}\r\n\r\n{{oops\n{unknown}\n{json.dumps(wrong())}".encode()

    Path("fleet.jsonl").write_bytes(saved(wrong()))
    run = parity("fix", "fleet.jsonl", "--prices", PRICES, "--write")
    assert (run.status, Path("fleet.jsonl").read_bytes()) == (2, saved(RIGHT | {"name": "wrong"}))
    assert all(problem in run.err for problem in ("line 3", "no prices for NONE", "is repeated"))


@pytest.mark.parametrize("changed", ["fleet.jsonl", "pair/v04.json", "pair/v03.json"])
def test_a_file_that_changed_meanwhile_is_not_written(prices, monkeypatch, changed):
    write_fleet("fleet.jsonl", [wrong()])
    write_pair("pair", wrong())
    saved, write_back = "\n" + Path(changed).read_text(), task.write_back

    def save_first(*arguments):
        write(changed, saved)
        return write_back(*arguments)

    monkeypatch.setattr(task, "write_back", save_first)
    (one,) = fix(changed, prices, write=True).pairs
    assert (one.outcome, "has changed since it was read" in one.notes[0]) == ("error", True)
    assert (Path(changed).read_text(), list(Path().rglob(".*"))) == (saved, [])
    assert not check(changed, prices)


def test_a_port_that_two_pairs_share_is_written_only_if_it_suits_both(prices):
    for name in ("one", "two"):
        write_pair(f"all/{name}", wrong())
    Path("all/two/v04.json").unlink()
    Path("all/two/v04.json").symlink_to("../one/v04.json")
    write("all/two/v03.json", json.dumps(RIGHT["v03"] | {"freq": "Yearly"}))
    assert {one.outcome for one in fix("all", prices, write=True).pairs} == {"error"}
    write("all/two/v03.json", json.dumps(RIGHT["v03"]))
    assert fix("all", prices, write=True)
    assert check("all", prices)


def test_nothing_is_written_past_the_size_that_check_reads(prices, monkeypatch):
    fleet = write_fleet("fleet.jsonl", [case("offset")], separators=(",", ":"))
    before = fleet.read_bytes()
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", len(before) + 10)
    (one,) = fix(fleet, prices, write=True, **WAIVED).pairs
    assert ("larger than the limit" in one.notes[0], fleet.read_bytes()) == (True, before)


def test_the_nearest_port_is_only_offered_without_a_reason(parity):
    folder = write_pair("pair", wrong(pair=case("band-weekly")))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    run = parity("fix", "pair", "--prices", PRICES, "--write")
    assert (run.status, {path: path.read_bytes() for path in folder.iterdir()}) == (1, before)
    assert ("needs waivers for band_memory" in run.out, "--reason" in run.err) == (True, True)


@pytest.mark.parametrize(("name", "cause"), [("band-weekly", "band_memory"), ("offset", "schedule")])
def test_waivers_are_narrow_and_cover_no_mistake(prices, name, cause):
    folder = write_pair("pair", wrong(pair=case(name)), "# mine\n")
    before = (folder / "pair.toml").read_text()
    (one,) = fix(folder, prices, write=True, **WAIVED).pairs
    text = (folder / "pair.toml").read_text()
    assert (text.startswith(before), json.loads((folder / "v04.json").read_text())) == (True, case(name)["v04"])
    assert {(waiver["reason"], waiver["cause"]) for waiver in tomllib.loads(text)["waivers"]} == {
        (WAIVED["reason"], cause)
    }
    assert check(folder, prices)

    fix(fleet := write_fleet("fleet.jsonl", [case(name)]), prices, write=True, **WAIVED)
    line, day = json.loads(fleet.read_text()), timedelta(1)
    assert (len(line["waivers"]), bool(check(fleet, prices))) == (len(one.waivers), True)
    for index, waiver in enumerate(one.waivers):
        narrower = [{"assets": [*{*waiver.assets} - {asset}] or ["NONE"]} for asset in waiver.assets or ()]
        if waiver.start < waiver.end:
            narrower += [{"from": str(waiver.start + day)}, {"to": str(waiver.end - day)}]
        for change in narrower:
            waivers = [own | change if place == index else own for place, own in enumerate(line["waivers"])]
            assert not check(line | {"waivers": waivers}, prices)


def test_a_difference_that_is_waived_is_taken_as_wanted(prices):
    waiver = {"reason": "wanted", "from": "2000-01-01", "to": "2050-01-01", "expires": "2050-01-01"}
    pair = json.loads(json.dumps(RIGHT).replace('"us:IEF": 1', '"us:QQQ": 1')) | {"waivers": [waiver]}
    assert check(pair, prices).pairs[0].waived_cells
    assert (bool(fixes := fix(pair, prices, **WAIVED)), fixes.changed) == (True, [])
    (expired,) = fix(pair, prices, as_of="2051-01-01", **WAIVED).changed
    assert (expired.outcome, expired.waivers) == ("mended", ())


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"reason": "why"}, "both"),
        ({"expires": "2099-01-01"}, "both"),
        ({"reason": " ", "expires": "2099-01-01"}, "empty"),
        ({"reason": "\udcff", "expires": "2099-01-01"}, "UTF-8"),
        ({"reason": "why", "expires": "2001-01-01"}, "would excuse nothing"),
        ({"reason": "why", "expires": "soon"}, "not a date"),
        ({"write": True}, "has no file"),
    ],
)
def test_bad_arguments_are_refused(prices, given, problem):
    with pytest.raises(InputError, match=problem):
        fix(RIGHT, prices, **given)


def test_named_pairs_and_those_run_by_a_command_are_left_out(parity):
    write_pair("pair", wrong())
    write("parity.toml", 'pairs = ["pair"]\n[pair.named]\nold = "pair/v03.json"\nnew = "pair/v04.json"\n')
    run = parity("fix", "--prices", PRICES)
    assert (run.status, "1 of 1 pair" in run.out, run.err.splitlines()[-1].endswith(": named")) == (0, True, True)
    write("parity.toml", '[engines.v04]\ncommand = ["false"]\n')
    run = parity("fix", "pair", "--prices", PRICES, "--write")
    assert (run.status, "Left out" in run.err, run.err.endswith(": pair\n")) == (2, True, True)


def test_port_fills_in_the_lines_that_have_no_port(parity, prices):
    lines = [{"name": name, "v03": case(name)["v03"], "mine": 1} for name in ("daily", "offset", "leveraged-signal")]
    lines[2]["v04"] = None
    fleet = write_fleet("fleet.jsonl", [*lines, wrong(), {"name": "bad", "v03": {}}])
    before = fleet.read_text().splitlines()
    run = parity("port", fleet, "--write")
    after = fleet.read_text().splitlines()
    assert (run.status, run.out) == (
        2,
        "2 ported, 1 had a v04.json already, 1 have no exact port, 1 could not be read\n",
    )
    assert [old == new for old, new in zip(before, after, strict=True)] == [False, True, False, True, True]
    assert after[0].startswith(before[0][:-1])
    assert [pair.verdict for pair in check(fleet, prices).pairs] == ["pass", "error", "pass", "fail", "error"]


def test_a_batch_and_its_results_can_travel_to_a_worker(prices, monkeypatch):
    def far_away(self, *arguments):
        work, shared, items = pickle.loads(pickle.dumps(arguments))
        return pickle.loads(pickle.dumps(work(shared, items)))

    pairs = [wrong(), case("offset")]
    here = fix(pairs, prices, **WAIVED)
    monkeypatch.setattr(Runner, "map", far_away)
    assert fix(pairs, prices, **WAIVED) == here
