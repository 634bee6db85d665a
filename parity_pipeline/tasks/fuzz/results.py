"""What fuzzing found: as a value, as text, and as `fuzz.json` with the finds' price files."""

import io
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from parity_pipeline.causes import Cause
from parity_pipeline.compare.checks import Check
from parity_pipeline.io import outputs
from parity_pipeline.io.files import shown
from parity_pipeline.io.text import printable
from parity_pipeline.report.counterexamples import Counterexamples
from parity_pipeline.report.terminal import Tone
from parity_pipeline.report.wording import counted

_FOLDER, _FIND, _TIE = "fuzz", ".find.csv", ".tie.csv"
_FEW_PAIRS = 5  # up to here, those with nothing to tell are shown too
_MOST_SHOWN = 20


class Find(Struct, frozen=True, kw_only=True):
    """Prices on which two sides differ. The cause and the finding are those of the history before it was shrunk."""

    market: str  # the kind of history
    prices: bytes  # a CSV file
    dates: int
    failed_checks: Sequence[Check] = ()
    cause: Cause | None = None
    finding: str = ""
    path: str = ""  # relative to the out folder

    def to_frame(self) -> pd.DataFrame:
        """A column of closes for each symbol, as `diff` takes them."""
        # pandas 2 does not parse floats to the last bit, which a tie needs.
        table = pd.read_csv(io.BytesIO(self.prices), converters={"symbol": str, "close": float}, parse_dates=["date"])
        return table.pivot(index="date", columns="symbol", values="close").rename_axis(columns=None)

    def __repr__(self) -> str:
        return f"Find({self.market!r}, {counted(self.dates, 'date')}, cause={self.cause!r})"


class FuzzedPair(Struct, frozen=True, kw_only=True):
    name: str
    histories: int = 0  # on which something was compared
    untested: int = 0
    find: Find | None = None
    tie: Find | None = None
    error: str | None = None
    notes: Sequence[str] = ()
    command: Sequence[str] = ()  # checks this pair on the prices that are added to it; empty for sides in Python

    @property
    def found(self) -> bool:
        return self.find is not None


class FuzzResult:
    """True only if every pair was tried and nothing was found. That proves nothing."""

    def __init__(self, pairs: Sequence[FuzzedPair], *, seed: int, left_out: Sequence[str] = ()) -> None:
        stems = Counterexamples()
        self.pairs = [_with_paths(pair, stems) for pair in pairs]
        self.seed, self.left_out = seed, list(left_out)
        self.folder: Path | None = None  # where it was written

    def __bool__(self) -> bool:
        return self.exit_status == 0

    def __repr__(self) -> str:
        return "\n".join(printable(text) for _, text in self.lines())

    @property
    def exit_status(self) -> int:
        if any(pair.error for pair in self.pairs):
            return 2
        return 1 if any(pair.found for pair in self.pairs) else 0

    @property
    def files(self) -> dict[str, bytes]:
        """Each find's and each tie's prices, by their path in the out folder."""
        return {one.path: one.prices for pair in self.pairs for one in (pair.find, pair.tie) if one}

    def assert_passed(self) -> None:
        """Raise AssertionError, with the findings, unless every pair was tried and nothing was found."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(repr(self))

    def write(self, folder: str | Path) -> None:
        """Write `fuzz.json` and the price files, in place of an earlier run's."""
        self.folder = Path(folder)
        listing = {"seed": self.seed, "pairs": [self._entry(pair) for pair in self.pairs], "left_out": self.left_out}
        files = {outputs.FUZZ_RESULTS[0]: msgspec.json.format(msgspec.json.encode(listing)) + b"\n", **self.files}
        outputs.publish(self.folder, files, list(dict.fromkeys([*files, *earlier_finds(self.folder)])))

    def lines(self) -> Iterator[tuple[Tone, str]]:
        yield "pass" if self else "fail", self._headline()
        is_small = len(self.pairs) <= _FEW_PAIRS
        told = [pair for pair in self.pairs if not pair.error and (is_small or pair.find or pair.tie or pair.notes)]
        told.sort(key=lambda pair: not pair.found)
        for pair in told[:_MOST_SHOWN]:
            yield from self._details(pair)
        if len(told) > _MOST_SHOWN:
            yield "plain", f"\nand {counted(len(told) - _MOST_SHOWN, 'more pair')}; --out writes them all to fuzz.json"
        errors = [f"error: {_name(pair)}: {pair.error}" for pair in self.pairs if pair.error]
        yield from (("error", error) for error in errors[:_MOST_SHOWN])
        if len(errors) > _MOST_SHOWN:
            yield "error", f"error: and {len(errors) - _MOST_SHOWN:,} more; --out writes them all to fuzz.json"
        if self.left_out:
            yield "warning", f"Left out, as a recording cannot be run on other prices: {', '.join(self.left_out)}"

    def _headline(self) -> str:
        histories = counted(sum(pair.histories for pair in self.pairs), "history", "histories")
        found, errors = sum(pair.found for pair in self.pairs), sum(bool(pair.error) for pair in self.pairs)
        pairs = counted(len(self.pairs), "pair")
        if errors:
            also = f", and {found:,} had a difference" if found else ""
            return f"ERROR: {errors:,} of {pairs} could not be tried{also}"
        if found:
            return (
                f"FAIL: found prices on which {found:,} of {pairs} differ{'s' if found == 1 else ''} (seed {self.seed})"
            )
        return f"NOTHING FOUND in {histories} for {pairs} (seed {self.seed}). Other prices may still part the sides."

    def _details(self, pair: FuzzedPair) -> Iterator[tuple[Tone, str]]:
        yield "plain", ""
        if find := pair.find:
            cause = f" (cause: {find.cause})" if find.cause else ""
            yield "fail", f"{_name(pair)}: the sides differ on {find.market}, history {pair.histories:,}{cause}"
            yield from (("plain", f"  {line}") for line in (*find.finding.splitlines(), *self._how_to_see(pair, find)))
        else:
            yield "plain", f"{_name(pair)}: no difference on {counted(pair.histories, 'history', 'histories')}"
        if tie := pair.tie:
            yield "plain", f"  A tie, which fails nothing: on {tie.market}, they differ until the prices are nudged."
            yield from (("plain", f"  {line}") for line in self._how_to_see(pair, tie))
        yield from (("plain", f"  {line}") for note in pair.notes for line in note.splitlines())

    def _how_to_see(self, pair: FuzzedPair, find: Find) -> list[str]:
        size = f"Shrunk to {counted(find.dates, 'date')}{', too few to tell the cause from' if find.cause else ''}."
        if replay := self._replay(pair, find):
            return [f"{size} To replay it:", f"  {replay}"]
        return [
            f"{size} The result's `{'find' if find is pair.find else 'tie'}.to_frame()` has them; `out` saves them."
        ]

    def _replay(self, pair: FuzzedPair, find: Find) -> str | None:
        if self.folder is None:
            return None
        path = shown(self.folder / find.path)
        return shlex.join([*pair.command, "--prices", path]) if pair.command else f"diff(old, new, prices={path!r})"

    def _entry(self, pair: FuzzedPair) -> dict[str, Any]:
        find, tie = pair.find, pair.tie
        return {
            "name": pair.name,
            "found": pair.found,
            "histories": pair.histories,
            "counterexample": find and find.path,
            "tie": tie and tie.path,
            "untested": pair.untested,
            "market": find and find.market,
            "failed_checks": find.failed_checks if find else [],
            "cause": find and find.cause,
            "finding": find and find.finding,
            "replay": find and self._replay(pair, find),
            "notes": pair.notes,
            "error": pair.error,
        }


def earlier_finds(folder: Path) -> list[str]:
    """Known by their names, since `fuzz.json` is removed before anything else is done."""
    paths = [path for ending in (_FIND, _TIE) for path in (folder / _FOLDER).glob(f"*{ending}")]
    return sorted(f"{_FOLDER}/{path.name}" for path in paths)


def _with_paths(pair: FuzzedPair, stems: Counterexamples) -> FuzzedPair:
    if not (pair.find or pair.tie):
        return pair
    stem = f"{_FOLDER}/{Path(stems.add(pair.name, b'')).stem}"
    return replace(
        pair,
        find=pair.find and replace(pair.find, path=stem + _FIND),
        tie=pair.tie and replace(pair.tie, path=stem + _TIE),
    )


def _name(pair: FuzzedPair) -> str:
    """On one line, so that it cannot pose as a verdict."""
    return pair.name.replace("\n", "\\n")
