"""The `parity explain` command on the page runs as shown, and gives the same result."""

import html
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from parity_pipeline import check, diff, load_prices
from tests.report.pages import WAIVER, WRONG_PERIOD, open_pair, open_report
from tests.support.build import PRICES, case, price_frame, read_report, write, write_fleet

FUNCTION = 'def weights(prices):\n    return (prices[["SPY"]] > 0) * {}\n'


@pytest.fixture(autouse=True)
def _prices_here():
    Path("my prices").mkdir()
    shutil.copy(PRICES, "my prices/all.csv")


def shown_commands():
    found = re.findall(r"<p>(parity explain .*?)</p>", Path("out/report.html").read_text())
    return [html.unescape(command).strip() for command in found]


def assert_repeats(parity, command, name=None):
    """A shell splits the command."""
    words = subprocess.run(["bash", "-c", f"printf '%s\\0' {command}"], capture_output=True, check=True).stdout
    program, *arguments = words.decode().split("\0")[:-1]
    assert (program, str(Path.cwd()) in command) == ("parity", False)
    parity(*arguments, "--out", "again")
    first = next(pair for pair in read_report()["pairs"] if name in (None, pair["name"]))
    (again,) = read_report("again")["pairs"]
    assert first["verdict"] == "fail"
    assert again | {"episodes": None} == first | {"episodes": None}


def test_a_folder_with_every_option_of_its_run(parity):
    shutil.copytree(WRONG_PERIOD, "it's wrong")
    options = ["--from", "2022-01-03", "--to", "2025-06-30", "--tolerance", "0.001"]
    parity("check", Path("it's wrong").absolute(), "--prices", Path("my prices").absolute(), *options, "--out", "out")
    assert_repeats(parity, *shown_commands())


@pytest.mark.parametrize("name", ["plain", "-x $(touch made) 'a' \"b\"", "two\nlines \u202e é"])
def test_a_line_of_a_fleet(parity, name):
    expired = WAIVER | {"expires": "2021-01-01", "to": "2021-06-01"}
    fleet = write_fleet("-my fleet.jsonl", [case("canonical"), case("band-weekly", waivers=[expired]) | {"name": name}])
    parity("check", fleet.absolute(), "--prices", "my prices/all.csv", "--as-of", "2020-12-31", "--out", "out")
    assert_repeats(parity, shown_commands()[0], name)


def test_a_pair_that_is_opened_from_the_table(parity, browser):
    fleet = write_fleet("fleet.jsonl", [case("band-weekly") | {"name": f"s {number}"} for number in range(8)])
    parity("check", fleet, "--prices", "my prices", "--out", "out")
    assert_repeats(parity, open_pair(open_report(browser), "s 7").locator(".command p").inner_text(), "s 7")


def test_the_pairs_of_a_project_elsewhere(parity):
    shutil.copytree(WRONG_PERIOD, "project/pairs/wrong")
    sides = 'old = "pairs/wrong/v03.json"\nnew = "pairs/wrong/v04.json"'
    settings = f'pairs = ["pairs"]\nprices = ["../my prices"]\nto = 2025-01-31\n[pair."my pair"]\n{sides}'
    parity("check", "--config", write("project/gate.toml", settings), "--out", "out")
    for command in shown_commands():
        assert_repeats(parity, command, "my pair" if "my pair" in command else "wrong")
    assert len(shown_commands()) == 2


def test_settings_under_another_name(parity):
    write("parity.toml", "to = 2025-01-31")
    write("ci.toml", "from = 2022-01-03\ntolerance = 0.001")
    fleet = write_fleet("fleet.jsonl", [case("band-weekly") | {"from": None}])
    parity("check", fleet, "--config", "ci.toml", "--prices", "my prices", "--out", "out")
    assert "--config ci.toml" in shown_commands()[0]
    assert_repeats(parity, *shown_commands())


def test_two_recordings_with_one_file_name(parity):
    write("a/targets.csv", "date,SPY,my note\n2024-01-06,1,5\n2024-01-08,0.5,5\n")
    write("b/targets.csv", "date,S&P\n2024-01-06,1\n2024-01-07,1\n2024-01-08,0.6\n")
    options = ["--calendar", "24/7", "--rename", "S&P=SPY", "--ignore", "my note", "--changes", "old"]
    run = parity("diff", "a/targets.csv", "b/targets.csv", *options, "--out", "out")
    assert "(0.5 in a/targets.csv, 0.6 in b/targets.csv)" in run.out
    assert_repeats(parity, *shown_commands())


def test_two_strategies(parity):
    shutil.copytree(WRONG_PERIOD, "wrong")
    parity("diff", "wrong/v03.json", "wrong/v04.json", "--prices", "my prices", "--out", "out")
    assert_repeats(parity, *shown_commands())


def test_a_function_against_a_revision(parity):
    write("mine.py", FUNCTION.format(0.5))
    git = "git init -q && git add mine.py && git -c user.name=a -c user.email=a@example.org commit -qm one"
    subprocess.run(git, shell=True, check=True)
    write("mine.py", FUNCTION.format(0.6))
    parity("diff", "mine.py:weights", "--against", "HEAD", "--prices", "my prices", "--out", "out")
    assert_repeats(parity, *shown_commands())


def test_prices_that_were_loaded_in_python_go_by_their_files(parity):
    check(WRONG_PERIOD, load_prices("my prices"), out="out")
    assert_repeats(parity, *shown_commands())


def test_what_was_given_as_objects_has_no_command():
    weights = (price_frame() > 0) / 10
    runs = [(check, case("daily"), PRICES), (check, WRONG_PERIOD, price_frame()), (diff, weights, weights)]
    for run, *arguments in runs:
        run(*arguments, out="out")
        assert shown_commands() == []
