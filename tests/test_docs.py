"""The README and the docs do what they show."""

import re
import subprocess
from pathlib import Path

import pytest

from parity_pipeline import check
from parity_pipeline.settings import load_settings
from tests.support.build import PRICES, ROOT, case, write, write_pair

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.M | re.S), 1)
    ]


@pytest.fixture
def project(parity):
    """A new project, which has the checkout's fixtures and none of its state."""
    parity("init")
    Path("run").symlink_to("/usr/bin/env")  # the environment is set up already
    assert Path("parity.toml").read_text() == (ROOT / "parity.toml").read_text()


@pytest.mark.parametrize("block", blocks("console"))
def test_commands_begin_their_output_as_shown(project, block):
    for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
        command, _, shown = example.partition("\n")
        run = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        assert run.returncode == shown.startswith(("FAIL", "NOT PROVED")), run.stderr
        assert run.stdout[: len(shown)] == shown


@pytest.mark.parametrize("block", blocks("python"))
def test_python_examples_run(project, block):
    assert "assert" in block
    exec(block, {})


@pytest.mark.parametrize("block", blocks("toml"))
def test_toml_examples_are_read(prices, block):
    if "[[waivers]]" in block:
        assert check(write_pair("pair", case("band-weekly"), block), prices, as_of="2027-01-01").pairs[0].waived_cells
    else:
        assert load_settings(write("parity.toml", block)) != load_settings(write("empty.toml", ""))


@pytest.mark.parametrize("block", blocks("json"))
def test_strategy_examples_can_be_ported(parity, block):
    write("pair/v03.json", block)
    assert parity("port", "pair", "--write").status == 0
    assert parity("check", "pair", "--prices", PRICES).status == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, section in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if section:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert section in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
