"""The result of a run. Every format is rendered from this."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from parity_pipeline import __version__
from parity_pipeline.calendars import Calendar
from parity_pipeline.compare.checks import Verdict
from parity_pipeline.compare.result import Checked, PairResult
from parity_pipeline.engines.engine import Engine
from parity_pipeline.prices.messages import describe_faults
from parity_pipeline.prices.model import Manifest, Prices, Provenance
from parity_pipeline.settings import Settings


class Result:
    def __init__(
        self,
        checked: Sequence[Checked],
        settings: Settings,
        prices: Mapping[Calendar, Prices] | None = None,
        *,
        sides: Sequence[Engine] = (),
        error: str | None = None,
    ) -> None:
        """`sides` are listed among the inputs. `error` says why nothing could be checked."""
        self.checked, self.settings, self.prices, self.error = checked, settings, prices or {}, error
        self.sides = sides
        self.pairs: list[PairResult] = [one.result for one in checked]
        self.counts = Counter([pair.verdict for pair in self.pairs])
        is_error = error or not checked or self.counts["error"]
        self.verdict: Verdict = "error" if is_error else "fail" if self.counts["fail"] else "pass"

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    @property
    def exit_status(self) -> int:
        return ("pass", "fail", "error").index(self.verdict)

    @property
    def as_of(self) -> date | None:
        """Left out where no waiver depends on it, so that the same inputs give the same bytes on any day."""
        return self.settings.as_of or (self.settings.today if any(pair.waivers for pair in self.pairs) else None)

    @cached_property
    def causes(self) -> dict[str, int]:
        return dict(Counter([pair.cause for pair in self.pairs if pair.cause]).most_common())

    @cached_property
    def is_on_sample(self) -> bool:
        """Whether a pair was checked on the synthetic sample."""
        samples = {calendar for calendar, prices in self.prices.items() if prices.manifest.is_sample}
        return bool(samples) and any(
            one.evidence and one.evidence.used_prices and one.evidence.calendar in samples for one in self.checked
        )

    @property
    def snapshot(self) -> Provenance | None:
        return next((manifest.snapshot for manifest in self._manifests if manifest.snapshot), None)

    @property
    def counterexamples(self) -> dict[str, bytes]:
        """Each price file that refutes a pair, by its path in the out folder."""
        found = ((one.result.counterexample, one.counterexample) for one in self.checked)
        return {path: data for path, data in found if path and data}

    @cached_property
    def price_warnings(self) -> list[str]:
        """Dropped rows, and the faults that made an error of no pair."""
        errors = "\n".join({pair.error for pair in self.pairs if pair.error})
        lines = (line for manifest in self._manifests for line in describe_faults(manifest.faults))
        return [line for line in dict.fromkeys(lines) if line not in errors]

    @cached_property
    def file_names(self) -> dict[str, str]:
        """For each price file's path, as little of its end as tells it from every other input."""
        paths = dict.fromkeys(path for manifest in self._manifests for path in manifest.hashes)
        others = {side.label for side in self.sides} - paths.keys()
        ends = {
            path: [str(Path(*Path(path).parts[-n:])) for n in range(1, len(Path(path).parts) + 1)] for path in paths
        }
        uses = Counter([*(end for own in ends.values() for end in own), *(Path(label).name for label in others)])
        return {path: next((end for end in own if uses[end] == 1), path) for path, own in ends.items()}

    @cached_property
    def inputs(self) -> list[dict[str, Any]]:
        """Each price file, with its hash and the column read for each symbol; then each named side, with its hash."""
        hashes = {path: sha256 for manifest in self._manifests for path, sha256 in manifest.hashes.items()}
        columns: dict[str, dict[str, str]] = {}
        for manifest in self._manifests:
            for origin in manifest.origins:
                columns.setdefault(origin.path, {})[origin.symbol] = origin.column
        files = [
            {"file": self.file_names[path], "sha256": sha256, "columns": columns.get(path, {})}
            for path, sha256 in hashes.items()
        ]
        sides = dict.fromkeys((side.label, side.digest) for side in self.sides)
        return files + [{"file": label, "sha256": digest, "columns": {}} for label, digest in sides]

    def to_json(self) -> bytes:
        """The bytes of `report.json`."""
        head = {
            "verdict": self.verdict,
            **({"error": self.error} if self.error else {}),
            "version": __version__,
            "totals": {verdict: self.counts[verdict] for verdict in ("pass", "fail", "error")},
            "causes": self.causes,
            "tolerance": self.settings.tolerance,
            "closes": self.settings.closes if self.prices else None,
            "as_of": self.as_of,
            "sample_prices": self.is_on_sample,
            "snapshot": self.snapshot,
            "engines": self.settings.engines if self.prices else None,
            "inputs": self.inputs,
            "warnings": self.price_warnings,
            "pairs": self.pairs,
        }
        return msgspec.json.format(msgspec.json.encode(head), indent=1) + b"\n"

    @property
    def _manifests(self) -> list[Manifest]:
        return [prices.manifest for prices in self.prices.values()]
