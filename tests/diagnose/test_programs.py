import json
import re

import pytest

from tests.diagnose.cases import CASES
from tests.diagnose.inquiries import MISTAKES, first_finding, function_in, inquiry_of, sample_prices

EXPECTED = {folder: json.loads((folder / "expected.json").read_text()) for folder in sorted(MISTAKES.glob("cases/*"))}
RUN_AGAIN = [
    folder for folder, expected in EXPECTED.items() if expected["cause"][:1] in (["look_ahead"], ["feature"], ["rules"])
]


@pytest.mark.parametrize("folder", RUN_AGAIN, ids=lambda folder: folder.name)
def test_a_porting_mistake_gets_its_cause_and_words(folder):
    finding = first_finding(inquiry_of(function_in(folder / "old.py"), function_in(folder / "new.py")))
    assert finding.cause == EXPECTED[folder]["cause"][0]
    for pattern in EXPECTED[folder]["names"]:
        assert re.search(pattern, finding.text, re.IGNORECASE)


@pytest.mark.parametrize("name", CASES)
def test_mistakes_in_other_styles(name, tmp_path):
    case = CASES[name]
    finding = first_finding(inquiry_of(*case.functions(tmp_path), sample_prices()[:900]))
    assert (finding and finding.cause) == case.cause
    assert finding is None or re.search(case.words, finding.text)
