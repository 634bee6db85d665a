import os
import pty
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.report.pages import MARKUP, MIXED
from tests.support.build import CASES, PRICES, write_fleet
from tests.support.generate import random_pairs


def test_the_same_inputs_give_the_same_bytes():
    fleet = write_fleet("fleet.jsonl", [*MIXED, *random_pairs(40, 1, edited=0.5)])
    for seed in "12":
        command = ["parity", "check", fleet, "--prices", PRICES, "--out", seed, "--mismatches", "--prove"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=False, capture_output=True)
    first, second = ({path.name: path.read_bytes() for path in Path(seed).glob("*.*")} for seed in "12")
    assert sorted(first) == ["junit.xml", "mismatches.parquet", "report.html", "report.json", "report.md"]
    assert first == second


def test_markup_stays_text_in_the_terminal_markdown_and_junit(parity):
    run = parity("check", write_fleet("fleet.jsonl", MIXED), "--prices", PRICES, "--out", "out")
    shown = MARKUP.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")
    assert (shown in run.out, "\x1b" in run.out + run.err) == (True, False)
    page = MarkdownIt().enable("table").render(Path("out/report.md").read_text())
    assert not any(tag in page for tag in ("<img", "<a ", "<strong", "<h1"))
    assert page.count("<td>") == 21
    cases = ElementTree.parse("out/junit.xml").findall(".//testcase")
    assert [(one.get("name"), one[0].tag) for one in cases] == [
        ("canonical", "system-out"),
        (shown, "failure"),
        ("broken", "error"),
    ]


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_only_on_a_terminal_that_wants_it(no_color):
    ours, theirs = pty.openpty()
    command = ["parity", "check", CASES / "daily", "--prices", PRICES]
    subprocess.run(command, stdout=theirs, env=os.environ | {"NO_COLOR": no_color}, check=True)
    assert (b"\x1b[" in os.read(ours, 4096)) == (not no_color)
