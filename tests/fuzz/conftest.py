import pytest

from parity_pipeline import load_prices
from tests.fuzz.replaying import MISTAKES


@pytest.fixture(scope="session")
def prices():
    return load_prices(MISTAKES / "prices.csv")
