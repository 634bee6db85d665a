"""The shipped fixtures: synthetic prices, and the only pairs that may fall back to them."""

from functools import cache
from pathlib import Path

from parity_pipeline.io.files import File

PRICES_NAME = "sample-prices.csv"

SHIPPED_FOLDERS = (
    "fixtures/pairs/canonical",
    "fixtures/pairs/three-filters",
    "fixtures/examples/wrong-period",
    "fixtures/momentum",
)
# The start of each shipped side's digest. They stand here so that a strategy pasted over one counts as the user's own.
_SHIPPED_SIDES = frozenset(
    {
        "5a382e2cfafc3bf0",
        "6dad8742a2737ed8",
        "337c78d2afbe1a20",
        "3b9ecfed9909fdcf",
        "d42d276f11ab2ffc",
        "2098883f24c84c84",
        "cb94bc9f1e9df377",
    }
)


def fixtures_folder() -> Path:
    """A wheel carries the fixtures inside the package; a checkout has them beside it."""
    package = Path(__file__).parent
    return package / "fixtures" if (package / "fixtures").is_dir() else package.parent / "fixtures"


@cache
def prices() -> File:
    return File(f"fixtures/{PRICES_NAME}", (fixtures_folder() / PRICES_NAME).read_bytes())


def is_shipped(digest: str) -> bool:
    return digest[:16] in _SHIPPED_SIDES
