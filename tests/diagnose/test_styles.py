import re

import pytest

from tests.diagnose.cases import CASES
from tests.diagnose.inquiries import first_finding, inquiry_of, sample_prices


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")  # from one strategy, on altered prices
@pytest.mark.parametrize("name", CASES)
def test_a_mistake_in_any_style_gets_its_cause(name, tmp_path):
    case = CASES[name]
    inquiry = inquiry_of(*case.functions(tmp_path), sample_prices()[:900])
    finding = first_finding(inquiry)
    assert len(inquiry.differing)
    assert (finding and finding.cause) == case.cause
    assert finding is None or re.search(case.words, finding.text)
