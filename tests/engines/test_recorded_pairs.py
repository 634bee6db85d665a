"""Pairs of recordings with known outcomes. Their causes are tested with the diagnosis."""

import json
import re

import pytest

from tests.support.build import DATA, read_report


@pytest.mark.parametrize("folder", sorted(DATA.glob("recordings/*/")), ids=lambda folder: folder.name)
def test_status_and_fields(parity, folder, tmp_path, monkeypatch):
    expected = json.loads((folder / "expected.json").read_text())
    monkeypatch.chdir(folder)
    run = parity("diff", *expected["args"], "--out", tmp_path)
    assert run.status in expected["status"], run.out + run.err
    for field, value in expected.get("fields", {}).items():
        assert read_report(tmp_path)["pairs"][0][field] == value
    if run.status != 1:
        assert [name for name in expected["names"] if not re.search(name, run.out + run.err, re.I)] == []
    assert not re.search(r"v0\.[34]", run.out + run.err)
