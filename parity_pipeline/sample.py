"""The shipped fixtures: synthetic prices, and the only pairs that may fall back to them."""

import hashlib
from functools import cache
from pathlib import Path

from parity_pipeline.io.files import File

PRICES_NAME = "sample-prices.csv"

# By content as well as by folder, so that a strategy pasted over a shipped one counts as the user's own.
SHIPPED_PAIRS = {
    "fixtures/pairs/canonical": "194838d8d279fa88",
    "fixtures/pairs/three-filters": "7b8eb467c98ed8fa",
    "fixtures/examples/wrong-period": "ed41bee1fa9a832b",
}


def fixtures_folder() -> Path:
    """A wheel carries the fixtures inside the package; a checkout has them beside it."""
    package = Path(__file__).parent
    return package / "fixtures" if (package / "fixtures").is_dir() else package.parent / "fixtures"


@cache
def prices() -> File:
    return File(f"fixtures/{PRICES_NAME}", (fixtures_folder() / PRICES_NAME).read_bytes())


def is_shipped(origin: str, v03: File, v04: File) -> bool:
    return SHIPPED_PAIRS.get("/".join(Path(origin).absolute().parts[-3:])) == digest(v03.data, v04.data)


def digest(v03: bytes, v04: bytes) -> str:
    """Blind to white space, which git may change on checkout."""
    return hashlib.sha256(b"".join((v03 + v04).split())).hexdigest()[:16]
