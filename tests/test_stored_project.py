"""A project that release 0.1.0 wrote, with that release's answers, opens whole."""

import json
import shutil

import pytest

from tests.support.build import DATA, read_report

PROJECT = DATA / "stored-project"


@pytest.mark.parametrize("config", ["parity.toml", "engines.toml"])
def test_it_gives_the_answers_that_it_gave(parity, config):
    shutil.copytree(PROJECT, ".", dirs_exist_ok=True)
    expected = json.loads((PROJECT / "expected.json").read_text())[config]
    parity("check", "--config", config, "--out", "out")
    report = read_report()
    assert report["snapshot"] == expected["snapshot"]
    found = [
        {key: pair.get(key) for key in then} for pair, then in zip(report["pairs"], expected["pairs"], strict=True)
    ]
    assert found == expected["pairs"]
