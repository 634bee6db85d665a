"""Porting mistakes in further styles, through the whole gate."""

import json
import re

import pytest

from parity_pipeline import diff
from tests.diagnose.test_mistakes import validated_prices
from tests.support.build import DATA

CASES = sorted((DATA / "more-mistakes").iterdir())


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_functions_get_their_verdict_cause_and_words(folder):
    expected = json.loads((folder / "expected.json").read_text())
    pair = diff(f"{folder / 'old.py'}:weights", f"{folder / 'new.py'}:weights", validated_prices()).pairs[0]
    assert pair.verdict == expected["verdict"], pair.error
    assert pair.cause in (expected["cause"] or [None]), pair.finding
    assert [words for words in expected["names"] if not re.search(words, pair.finding, re.IGNORECASE)] == []
