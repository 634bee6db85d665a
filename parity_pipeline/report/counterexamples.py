"""The price files that refute pairs, as `prove` and `check --prove` keep them in an out folder."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits, outputs
from parity_pipeline.io.files import read_file

_OUR_PATH = re.compile(r"counterexamples/[A-Za-z0-9_-]+\.csv")


class Counterexamples:
    """`files` holds each one's bytes by its path in the out folder, as `outputs.publish` takes them."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._stems: set[str] = set()

    def add(self, pair_name: str, prices: bytes) -> str:
        """The file's path, which stays inside the folder and is its own even where letter case is not told apart."""
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", pair_name)[:80]
        while stem.lower() in self._stems:
            stem += f"-{len(self.files)}"
        self._stems.add(stem.lower())
        path = f"counterexamples/{stem}.csv"
        self.files[path] = prices
        return path


class _Entry(Struct):
    counterexample: str | None = None


class _Listing(Struct):
    pairs: list[_Entry]


def clear_proofs(folder: Path | None) -> None:
    """Remove an earlier `proof.json` and its counterexamples, but none that a report there still names.

    `check` removes none: its next run may well be the replay of one.
    """
    own = set(_named_in(folder / outputs.PROOFS[0]) if folder else ())
    if folder and own:
        own.difference_update(_named_in(folder / outputs.REPORTS[0]))
    outputs.clear(folder, [*outputs.PROOFS, *sorted(own)])


def _named_in(listing: Path) -> list[str]:
    """The files that an earlier `proof.json` or `report.json` says were written with it."""
    try:
        pairs = msgspec.json.decode(read_file(listing, limits.TABLE_BYTES).data, type=_Listing).pairs
    except (InputError, msgspec.DecodeError):
        return []
    return [pair.counterexample for pair in pairs if pair.counterexample and _OUR_PATH.fullmatch(pair.counterexample)]
