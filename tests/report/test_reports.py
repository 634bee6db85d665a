import os
import pty
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from parity_pipeline import check
from tests.support.build import CASES, PRICES, case, write_fleet
from tests.support.generate import random_pairs

MARKUP = "</script><img src=x onerror=alert(1)> [a](b) | `c` ``` **d** [red]\x1b[2J {{ e }}"
WAIVER = {"reason": MARKUP + "\n```\n# f", "from": "2021-01-01", "to": "2021-06-01", "expires": "2099-01-01"}
FLEET = [case("canonical"), case("band-weekly", waivers=[WAIVER]) | {"name": MARKUP}, {"name": "broken"}]


def open_report(browser, **options):
    page, problems = browser.new_page(**options), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
    page.goto(Path("out/report.html").absolute().as_uri())
    assert problems == []
    return page


def test_the_same_inputs_give_the_same_bytes():
    fleet = write_fleet("fleet.jsonl", [*FLEET, *random_pairs(40, 1, edited=0.5)])
    for seed in "12":
        command = ["parity", "check", fleet, "--prices", PRICES, "--out", seed, "--mismatches", "--prove"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=False, capture_output=True)
    first, second = ({path.name: path.read_bytes() for path in Path(seed).iterdir()} for seed in "12")
    assert sorted(first) == ["junit.xml", "mismatches.parquet", "report.html", "report.json", "report.md"]
    assert first == second


def test_markup_stays_text_in_the_terminal_markdown_and_junit(parity):
    run = parity("check", write_fleet("fleet.jsonl", FLEET), "--prices", PRICES, "--out", "out")
    shown = MARKUP.replace("\x1b", "\\x1b")
    assert (shown in run.out, "\x1b" in run.out + run.err) == (True, False)
    page = MarkdownIt().enable("table").render(Path("out/report.md").read_text())
    assert not any(tag in page for tag in ("<img", "<a ", "<strong", "<h1"))
    assert page.count("<td>") == 18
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


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_html_report_on_a_phone(browser, prices, scheme):
    check(FLEET, prices, out="out")
    page = open_report(browser, viewport={"width": 360, "height": 740}, color_scheme=scheme)
    assert page.locator("h1").inner_text().startswith("ERROR: 1 of 3 pairs passed, 1 failed")
    assert page.locator("img").count() == 0
    assert "<img src=x" in page.locator("#fleet td").first.inner_text()
    for shape in ("old", "new", "allowance", "episode", "waived", "value", "level", "edge"):
        assert page.locator(f"svg .{shape} path").first.bounding_box()["width"] > 1, shape
    assert "moves a band's memory every day" in page.locator("article").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    is_white = page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    assert is_white == (scheme == "light")


def test_a_fleets_table_sorts_filters_and_explains(browser, prices):
    report = check(random_pairs(300, 2, edited=0.4), prices, out="out")
    page = open_report(browser)
    assert set(page.locator("#fleet td:nth-child(2)").all_inner_texts()) == {"fail"}
    page.select_option("#kind", "schedule")
    assert page.locator("#count").inner_text().endswith(f"of {report.causes['schedule']}")
    page.locator("#fleet td button").first.click()
    assert "set rebalance.frequency" in page.locator("#fleet pre").inner_text()
    page.select_option("#kind", "")
    page.get_by_role("button", name="Mismatched").dblclick()
    assert page.locator("#fleet td").first.inner_text() == report.summary["mismatched_cells"].idxmax()
    page.fill("#filter", "pair-299")
    assert page.locator("#fleet tbody tr").count() == 1
