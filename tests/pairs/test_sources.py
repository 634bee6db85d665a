"""Whatever looks like a pair or a part of one is checked, or is an error that names it."""

import json
import os
from pathlib import Path

import pytest

from parity_pipeline import InputError
from parity_pipeline.pairs.sources import find_sources
from tests.support.build import CASES, DATA, PRICES, ROOT, case, read_report, write, write_fleet, write_pair

PAIR = case("wrong-operator")
V03, V04, LINE = (json.dumps(part) for part in (PAIR["v03"], PAIR["v04"], PAIR))
STORED = (DATA / "conformance/stored/offset.json").read_text()


@pytest.fixture(autouse=True)
def _one_right_pair(_in_an_empty_folder):
    write_pair("pairs/right", case("daily"))


def found(*paths):
    """The names of the pairs to check, and all the errors as one text."""
    sources = find_sources(map(Path, paths or ["pairs"]))
    return [one.name for one in sources if not one.error], "\n".join(one.error for one in sources if one.error)


@pytest.mark.parametrize(
    "folder", ["right/wrong", "right/old/wrong", "__wrong", ".wrong", "~$wrong", ".archive/wrong", "out/wrong", "venv"]
)
def test_a_pair_is_checked_wherever_it_lies(folder):
    write("pairs/out/report.json", "{}")
    write_pair(f"pairs/{folder}", PAIR)
    names, errors = found()
    assert (sorted(names), errors) == (sorted(["right", Path(folder).name]), "")


@pytest.mark.parametrize("named", ["pairs", "pairs/v03.json"])
def test_a_folder_that_is_a_pair_has_its_subfolders_and_fleets_checked(named):
    write_pair("pairs", PAIR)
    write_fleet("pairs/.more.jsonl", [PAIR])
    assert found(named) == (["pairs", ".more.jsonl:1", "right"], "")


@pytest.mark.parametrize("folder", ["pairs", "pairs/other", "pairs/right"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, "") for name in ("wrong_v03.json", "v03.txt", "v04.json.bak", "v0.3.json", "V4.JSON", "v03")),
        *((name, "") for name in ("v04 (1).json", "v03.json.txt", "v04.json~", ".v03.json", "v03.yaml", "v03.json ")),
        *((name, "") for name in ("fleet.json", "fleet.jsonl.gz", "more.ndjson.bak")),
        *((name, LINE) for name in ("more.json", "more.txt", "more.jl", "more")),
        ("all.json", json.dumps([PAIR], indent=1)),
        ("old.json", V03),
        ("cut.json", V03[:-30]),
        ("new.txt", f"\ufeff// the port\n{V04}"),
        ("pasted.json", f"```json\n{V04}\n```"),
        ("242.json", STORED),
    ],
    ids=lambda value: value[:16],
)
def test_a_misnamed_strategy_or_fleet_is_an_error_and_the_right_pair_still_runs(folder, name, text):
    write(f"{folder}/{name}", text)
    names, errors = found()
    assert names == ["right"]
    assert name in errors


def test_a_strategy_in_utf_16_is_recognised():
    Path("pairs/port.json").write_text(V04, encoding="utf-16")
    assert "port.json" in found()[1]


@pytest.mark.parametrize(
    "name",
    [
        *("v03-history.csv", "v03history.csv", "V03 History.xlsx", "v3_history.json", "v03_histroy.csv", "v03_history"),
        *("history.csv", "live_history.parquet", "v04_history.csv", "v03_history (1).csv", "right.history.json"),
        *("v03.csv", "v0.3_history.csv", ".v03_history.csv", "v03_hist.csv.gz"),
        *("pairs.toml", "pair.tml", "pair.toml.txt", "pair.yaml", "piar.toml", ".pair.toml", "range.toml"),
    ],
)
def test_a_misnamed_history_or_pair_toml_makes_its_pair_an_error(name):
    write(f"pairs/right/{name}", "to = 2021-01-04\n")
    (source,) = find_sources([Path("pairs")])
    assert (source.name, source.files) == ("right", None)
    assert name in source.error


def test_a_misnamed_side_of_half_a_pair_is_one_error():
    os.rename("pairs/right/v04.json", "pairs/right/port.json")
    (source,) = find_sources([Path("pairs")])
    assert "pairs/right: port.json would not be checked" in source.error


def test_a_history_without_its_pair_and_an_empty_fleet_are_errors():
    write("pairs/v03_history.csv", "date,SPY\n")
    write("pairs/empty.jsonl", "\n")
    errors = found()[1]
    assert "pairs: has v03_history.csv but no v03.json" in errors
    assert "pairs/empty.jsonl: holds no pairs" in errors


def test_a_fleet_under_another_suffix_is_checked_once_it_is_named():
    assert found("pairs", write_fleet("pairs/fleet.json", [PAIR])) == (["right", "fleet.json:1"], "")


@pytest.mark.parametrize("folder", ["pairs", "pairs/right", "pairs/notes"])
def test_what_is_no_part_of_a_pair_is_left_alone(folder):
    prices = (DATA / "price-files/layouts/yahoo-chart-json/SPY.json").read_text()
    for name, text in {
        **dict.fromkeys(["README.md", "README", "v03_notes.txt"], f"The strategy:\n{V03}"),
        **dict.fromkeys(["v03.png", "v03_history.svg", "v03_vs_v04.html", "v03.ts", "pair.py", ".DS_Store"], ""),
        **dict.fromkeys(["SPY_history.csv", "SPY Price History.csv", "HistoricalData_1.csv", "v03_targets.csv"], ""),
        **dict.fromkeys(["._v03.json", ".v04.json.swp", "~$v03_history.xlsx", ".v04.json.0a.parity.tmp"], V04),
        **dict.fromkeys(["SPY.json", "prices/SPY_history.json", "prices_v3.json"], prices),
        **dict.fromkeys(["expected.json", "out/report.json", "out/proof.json", "out/fuzz.json"], LINE),
        **dict.fromkeys(["parity.toml", "strict.toml"], "from = 2021-01-04\ntolerance = 0\n"),
        **dict.fromkeys([".git/v03.json", "env/lib/a/v03.json", "__pycache__/v03.json", "__MACOSX/v03.json"], V03),
        **dict.fromkeys(["env/pyvenv.cfg", "out/counterexamples/v03-history.csv"], ""),
        ".ipynb_checkpoints/v03-checkpoint.json": V03,
        "package.json": '{"name": "engine", "rules": []}',
    }.items():
        write(f"{folder}/{name}", text)
    os.symlink("someone@host.123", f"{folder}/.#v04.json")
    os.mkfifo(f"{folder}/pipe")
    assert found() == (["right"], "")


@pytest.mark.parametrize(
    ("link", "target"),
    [
        *(
            ("wrong", "absent"),
            ("right/wrong", "absent"),
            ("more.jsonl", "absent"),
            ("right/v03_history.csv", "absent"),
        ),
        *(("self", "self"), ("here", "."), ("right/up", ".."), ("above", "..")),
    ],
)
def test_a_link_that_leads_nowhere_or_round_is_an_error(link, target):
    os.symlink(target, f"pairs/{link}")
    assert f"pairs/{link}: " in found()[1]


def test_links_are_followed_and_end_even_where_they_lead_to_each_other():
    write_pair("a/wrong", PAIR)
    Path("b").mkdir()
    for link, target in {"pairs/a": "../a", "a/b": "../b", "b/a": "../a"}.items():
        os.symlink(target, link)
    assert found() == (["wrong", "right"], "")


def test_a_pipe_in_a_folder_is_not_waited_on():
    os.mkfifo("pairs/more.jsonl")
    assert found() == (["right"], "pairs/more.jsonl: is not a file")


def test_a_folder_that_cannot_be_listed_is_an_error(monkeypatch):
    """Permissions would not stop root, but a path longer than the system takes stops anyone."""
    with monkeypatch.context() as patch:
        patch.chdir("pairs")
        for _ in range(21):
            os.mkdir("d" * 200)
            os.chdir("d" * 200)
    names, errors = found()
    assert names == ["right"]
    assert "cannot be read, so a pair may be missed" in errors


def test_a_folder_with_nothing_like_a_pair_is_refused():
    with pytest.raises(InputError, match="notes: holds no pairs"):
        found(write("notes/README.md", "").parent)


@pytest.mark.parametrize("folder", [ROOT / "fixtures", CASES, DATA / "conformance/macro", DATA / "wrong-passes"])
def test_the_shipped_folders_hold_their_pairs_and_no_error(folder):
    assert found(folder) == ([path.parent.name for path in sorted(folder.rglob("v03.json"))], "")


def test_a_misnamed_pair_beside_a_right_one_is_no_pass(parity):
    write("pairs/wrong_v03.json", V03)
    write("pairs/wrong_v04.json", V04)
    run = parity("check", "pairs", "--prices", PRICES, "--out", "out")
    assert (run.status, "wrong_v03.json, wrong_v04.json" in run.err) == (2, True)
    assert [pair["verdict"] for pair in read_report()["pairs"]] == ["error", "pass"]
