"""The Python API: what the commands do, with results that a test can assert on."""

from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec
import pandas as pd
from msgspec.structs import replace

from parity_pipeline.errors import InputError
from parity_pipeline.io.files import File
from parity_pipeline.livefolio.port import Port
from parity_pipeline.pairs.sources import Source, find_sources, require_few_enough
from parity_pipeline.parallel import running_on
from parity_pipeline.prices.ingest import ingest_frame
from parity_pipeline.prices.model import Prices
from parity_pipeline.prices.validation import validate
from parity_pipeline.report.output import reporting_errors, write_reports
from parity_pipeline.report.result import Report
from parity_pipeline.settings import Settings, load_settings
from parity_pipeline.tasks import check as checking
from parity_pipeline.tasks.diff import diff_recordings
from parity_pipeline.tasks.port import port_file, port_path

if TYPE_CHECKING:
    from parity_pipeline.tasks.prove import Proofs

__all__ = ["InputError", "Report", "check", "diff", "load_prices", "port", "prove"]

Location: TypeAlias = str | PathLike[str]
PairInput: TypeAlias = Location | Mapping[str, Any]
PriceInput: TypeAlias = Location | Iterable[Location] | pd.DataFrame | Prices
Day: TypeAlias = date | str | None


def check(
    pairs: PairInput | Iterable[PairInput] | None = None,
    prices: PriceInput | None = None,
    *,
    start: Day = None,
    end: Day = None,
    tolerance: float | None = None,
    as_of: Day = None,
    prove: bool | None = None,
    config: Location | None = None,
    out: Location | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Report:
    """Run the gate. What is not given comes from `parity.toml`, but files are written only if `out` is given.

    A pair is a folder, a fleet file, or a dict like a fleet's line. A bad pair gets the verdict `error`;
    InputError is raised only where nothing can be checked.
    """
    settings = load_settings(_path(config), tolerance=tolerance, start=start, end=end, as_of=as_of, prove=prove)
    settings = replace(settings, out=_path(out))
    with reporting_errors(settings), running_on(workers, cluster) as runner:
        sources = _sources(pairs, settings)
        return write_reports(checking.check_fleet(sources, load_prices(prices, config=config), settings, runner))


def load_prices(prices: PriceInput | None = None, *, config: Location | None = None) -> Prices:
    """Read and validate prices once, for many calls of `check`. Faults are kept, to refuse the pairs they touch."""
    if isinstance(prices, Prices):
        return prices
    if isinstance(prices, pd.DataFrame):
        return validate(ingest_frame(prices), load_settings(_path(config)).accept)
    paths = None if prices is None else [Path(path) for path in _listed(prices)]
    if paths == []:
        raise InputError("prices: the list is empty")
    return checking.load_prices(load_settings(_path(config), prices=paths))


def diff(
    old: Location | pd.DataFrame,
    new: Location | pd.DataFrame,
    *,
    start: Day = None,
    end: Day = None,
    tolerance: float | None = None,
    config: Location | None = None,
    out: Location | None = None,
) -> Report:
    """Run the gate on two recorded target histories. The report has one pair, named `diff`."""
    settings = replace(load_settings(_path(config), tolerance=tolerance, start=start, end=end), out=_path(out))
    before, after = (side if isinstance(side, pd.DataFrame) else Path(side) for side in (old, new))
    with reporting_errors(settings):
        return write_reports(diff_recordings(before, after, settings))


def port(strategy: PairInput) -> Port:
    """The `TacticalSpec` for a `v03.json`, given as a path or a dict."""
    if isinstance(strategy, Mapping):
        return port_file(File("strategy", _encode(strategy, "strategy")))
    return port_path(Path(strategy))


def prove(
    pairs: PairInput | Iterable[PairInput] | None = None,
    *,
    start: Day = None,
    end: Day = None,
    tolerance: float | None = None,
    seed: int = 0,
    accept_conditional: bool = False,
    config: Location | None = None,
    out: Location | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> "Proofs":
    """Prove each pair for all prices, or search for prices that refute it."""
    from parity_pipeline.tasks.prove import clear_proofs, prove_fleet  # loads the solver

    clear_proofs(_path(out))
    settings = load_settings(_path(config), tolerance=tolerance, start=start, end=end)
    with running_on(workers, cluster) as runner:
        proofs = prove_fleet(_sources(pairs, settings), settings, runner, seed, accept_conditional=accept_conditional)
    if out is not None:
        proofs.write(Path(out))
    return proofs


def _sources(pairs: PairInput | Iterable[PairInput] | None, settings: Settings) -> list[Source]:
    if pairs is None:
        return find_sources(settings.pairs)
    sources: list[Source] = []
    for index, pair in enumerate(_listed(pairs)):
        if isinstance(pair, str | PathLike):
            sources += find_sources([Path(pair)])
        else:
            origin = f"pairs[{index}]"
            sources.append(Source(origin, origin, _encode(pair, origin)))
        require_few_enough(len(sources), "pairs")
    return sources


def _listed(given: Any) -> Iterable[Any]:
    return [given] if isinstance(given, str | PathLike | Mapping) else given


def _encode(value: Mapping[str, Any], origin: str) -> bytes:
    try:
        return _ENCODER.encode(value)
    except (TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{origin}: cannot be written as JSON: {error}") from None


def _path(location: Location | None) -> Path | None:
    return None if location is None else Path(location)


# A parameter sweep is often built from NumPy's numbers.
_ENCODER = msgspec.json.Encoder(enc_hook=lambda number: number.item())
