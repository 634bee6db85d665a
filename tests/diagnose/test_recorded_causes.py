"""Each failing pair of recordings gets its cause, in the words that it must name."""

import json
import re

import pytest

from tests.support.build import DATA, read_report

CASES = {folder: json.loads((folder / "expected.json").read_text()) for folder in sorted(DATA.glob("recordings/*/"))}


@pytest.mark.parametrize("folder", [one for one in CASES if 1 in CASES[one]["status"]], ids=lambda one: one.name)
def test_cause_and_names(parity, folder, tmp_path, monkeypatch):
    expected = CASES[folder]
    monkeypatch.chdir(folder)
    run = parity("diff", *expected["args"], "--out", tmp_path)
    assert run.status in expected["status"], run.out + run.err
    assert [name for name in expected["names"] if not re.search(name, run.out + run.err, re.I)] == [], run.out
    if run.status == 1 and expected["cause"]:
        assert read_report(tmp_path)["pairs"][0]["cause"] in expected["cause"], run.out
