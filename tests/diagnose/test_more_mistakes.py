"""Porting mistakes in further styles, through the whole gate."""

import json
import re
import runpy
import sys

import pytest

from parity_pipeline import diff
from tests.diagnose.test_mistakes import validated_prices
from tests.support.build import DATA

CASES = sorted((DATA / "more-mistakes").iterdir())
END = "2016-12-30"  # three years show most mistakes, in far less time
# Until then the first just holds other assets, and the second does not differ.
NEED_ALL_YEARS = {"wrong-highest-beta", "wrong-compounded-by-sum"}


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_functions_get_their_verdict_cause_and_words(folder, monkeypatch):
    expected = json.loads((folder / "expected.json").read_text())
    monkeypatch.syspath_prepend(folder)  # for the modules beside them
    for file in folder.glob("*.py"):
        monkeypatch.delitem(sys.modules, file.stem, raising=False)  # another case's, of the same name
    old, new = (runpy.run_path(str(folder / file))["weights"] for file in ("old.py", "new.py"))
    pair = diff(old, new, validated_prices(), end=None if folder.name in NEED_ALL_YEARS else END).pairs[0]
    assert pair.verdict == expected["verdict"], pair.error
    assert pair.cause in (expected["cause"] or [None]), pair.finding
    assert [words for words in expected["names"] if not re.search(words, pair.finding, re.IGNORECASE)] == []
