"""The result of a run. Every format is rendered from this, and it is what the Python API returns."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from parity_pipeline import __version__
from parity_pipeline.pairs.sources import NO_PAIRS, repeated_name
from parity_pipeline.prices.messages import describe_faults
from parity_pipeline.prices.model import Prices
from parity_pipeline.report import frames
from parity_pipeline.report.pair_result import Checked, PairResult, Verdict, errored
from parity_pipeline.settings import Settings


class Report:
    """True only when there are pairs and every one passed, so `assert report` means what it says."""

    def __init__(
        self,
        checked: Sequence[Checked],
        settings: Settings,
        prices: Prices | None = None,
        *,
        recordings: dict[str, str] | None = None,
        error: str | None = None,
    ) -> None:
        self.checked = _refuse_repeated_names(checked)
        self.pairs: list[PairResult] = [one.result for one in self.checked]
        self.settings, self.prices, self.recordings = settings, prices, recordings
        self.error = error or (None if checked else NO_PAIRS)
        self.counts = Counter([pair.verdict for pair in self.pairs])
        self.verdict: Verdict = (
            "error" if self.error or self.counts["error"] else "fail" if self.counts["fail"] else "pass"
        )

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        from parity_pipeline.report.wording import headline

        return f"<Report {headline(self)}>"

    def __getitem__(self, name: str) -> PairResult:
        return self._by_name[name].result

    @property
    def exit_status(self) -> int:
        return ("pass", "fail", "error").index(self.verdict)

    def assert_passed(self) -> None:
        """Raise AssertionError, with the explanations, unless every pair passed."""
        __tracebackhide__ = True
        if not self:
            from parity_pipeline.report.terminal import plain_text

            raise AssertionError(plain_text(self))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each pair, by name."""
        return frames.summary(self.pairs)

    @cached_property
    def mismatches(self) -> pd.DataFrame:
        """A row for each mismatched or waived cell."""
        return frames.mismatches(self.checked).to_pandas(date_as_object=False)  # type: ignore[no-any-return]

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """A row for each episode of each pair."""
        return frames.episodes(self.checked)

    def targets(self, name: str, side: str) -> pd.DataFrame:
        """One side's weights, dates by assets, over the whole range. `side` is `v03` (or `old`) or `v04` (or `new`)."""
        checked = self._by_name[name]
        if checked.evidence is None:
            raise ValueError(f"{name} has no targets: {checked.result.error}")
        old, new = checked.evidence.old, checked.evidence.new
        return frames.weights({"v03": old, "old": old, "v04": new, "new": new}[side], checked.evidence.timeline)

    @property
    def as_of(self) -> date | None:
        """Left out where no waiver depends on it, so that the same inputs give the same bytes on any day."""
        return self.settings.as_of or (self.settings.today if any(pair.waivers for pair in self.pairs) else None)

    @cached_property
    def causes(self) -> dict[str, int]:
        return dict(Counter([pair.cause for pair in self.pairs if pair.cause]).most_common())

    @cached_property
    def price_warnings(self) -> list[str]:
        """Dropped rows, and the faults that made an error of no pair."""
        errors = "\n".join({pair.error for pair in self.pairs if pair.error})
        lines = describe_faults(self.prices.manifest.faults) if self.prices else []
        return [line for line in lines if line not in errors]

    @property
    def inputs(self) -> list[dict[str, Any]]:
        """Each price file or recording, with its hash and the column read for each symbol."""
        manifest = self.prices.manifest if self.prices else None
        columns: dict[str, dict[str, str]] = {}
        for origin in manifest.origins if manifest else ():
            columns.setdefault(origin.path, {})[origin.symbol] = origin.column
        hashes = manifest.hashes if manifest else self.recordings or {}
        return [
            {"file": Path(path).name, "sha256": sha256, "columns": columns.get(path, {})}
            for path, sha256 in hashes.items()
        ]

    def to_json(self) -> bytes:
        manifest = self.prices.manifest if self.prices else None
        head = {
            "verdict": self.verdict,
            **({"error": self.error} if self.error else {}),
            "version": __version__,
            "totals": {verdict: self.counts[verdict] for verdict in ("pass", "fail", "error")},
            "causes": self.causes,
            "tolerance": self.settings.tolerance,
            "as_of": self.as_of,
            "sample_prices": bool(manifest and manifest.is_sample),
            "snapshot": manifest and manifest.snapshot,
            "engines": self.settings.engines if self.prices else None,
            "inputs": self.inputs,
            "warnings": self.price_warnings,
            "pairs": self.pairs,
        }
        return msgspec.json.format(msgspec.json.encode(head), indent=1) + b"\n"

    @cached_property
    def _by_name(self) -> dict[str, Checked]:
        return {one.result.name: one for one in reversed(self.checked)}


def _refuse_repeated_names(checked: Sequence[Checked]) -> list[Checked]:
    firsts: dict[str, Checked] = {}
    return [
        one
        if (first := firsts.setdefault(one.result.name, one)) is one
        else errored(one.result.name, one.origin, repeated_name(one.result.name, one.origin, first.origin))
        for one in checked
    ]
