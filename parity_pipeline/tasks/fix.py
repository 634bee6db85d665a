"""Mending a fleet's ports, and writing them back."""

from collections.abc import Sequence
from datetime import date
from functools import partial

from msgspec import Struct

from parity_pipeline.admission import PriceSets
from parity_pipeline.errors import InputError
from parity_pipeline.livefolio.fix.waivers import Consent
from parity_pipeline.pairs.finding import Found, name_of, read_pairs
from parity_pipeline.pairs.rewriting import shared_files, write_back
from parity_pipeline.pairs.sources import NO_PAIRS, Source, repeated_name
from parity_pipeline.parallel import Runner
from parity_pipeline.pipeline import Gate
from parity_pipeline.settings import Settings, as_date
from parity_pipeline.tasks.mending import Fix, fix_pair, refused

_MOST_NAMED = 10


class Fixes(Struct, frozen=True):
    """True only if every pair passes once the changes are written."""

    pairs: list[Fix]
    left_out: list[str]  # the names of those that are no pair folder or line
    is_written: bool

    def __bool__(self) -> bool:
        return self.exit_status == 0

    @property
    def changed(self) -> list[Fix]:
        return [fix for fix in self.pairs if fix.edited]

    @property
    def exit_status(self) -> int:
        verdicts = {fix.verdict for fix in self.pairs}
        return 2 if "error" in verdicts else int("fail" in verdicts)


def consent_of(reason: str | None, expires: date | str | None, settings: Settings) -> Consent | None:
    last_day = as_date(expires, "expires")
    if reason is None and last_day is None:
        return None
    if reason is None or last_day is None:
        raise InputError("a waiver needs both a reason and an expiry: give --reason TEXT and --expires DATE")
    if not reason.strip():
        raise InputError("reason: it is empty; say why the differences are acceptable")
    if reason.encode(errors="replace").decode() != reason:
        raise InputError("reason: it is not UTF-8 text")
    if last_day < (today := settings.as_of or settings.today):
        raise InputError(f"expires: {last_day} is before {today}, so the waivers would excuse nothing")
    return Consent(reason, last_day)


def sources_to_fix(found: Sequence[Found], settings: Settings) -> tuple[list[Source], list[str]]:
    """The folders and lines that our own engines run, and the names of the other pairs."""
    has_command = bool(settings.engines.v03 or settings.engines.v04)
    sources = [one for one in found if isinstance(one, Source) and not has_command]
    left_out = [name_of(one) for one in found if has_command or not isinstance(one, Source)]
    if not sources:
        raise InputError(f"there is nothing to fix. {describe_left_out(left_out)}" if left_out else NO_PAIRS)
    return sources, left_out


def describe_left_out(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return f"Left out, as a [pair.NAME] or run by a command under [engines]: {', '.join(names[:_MOST_NAMED])}{more}"


def fix_pairs(
    sources: Sequence[Source],
    prices: PriceSets,
    settings: Settings,
    runner: Runner,
    *,
    consent: Consent | None,
    write: bool,
) -> list[Fix]:
    fixes = runner.map(partial(_fix, consent=consent), Gate(prices, settings), sources)
    fixes = _refuse(fixes, _repeated_names(fixes))
    fixes = _refuse(fixes, shared_files(sources, _edited(fixes)))
    return _refuse(fixes, write_back(sources, _edited(fixes))) if write else fixes


def _fix(gate: Gate, sources: Sequence[Source], consent: Consent | None) -> list[Fix]:
    judged = gate.compare(read_pairs(sources, gate.settings))
    return [fix_pair(source, one, gate, consent) for source, one in zip(sources, judged, strict=True)]


def _edited(fixes: Sequence[Fix]) -> dict[int, Source]:
    return {index: fix.edited for index, fix in enumerate(fixes) if fix.edited}


def _repeated_names(fixes: Sequence[Fix]) -> dict[int, str]:
    firsts: dict[str, Fix] = {}
    return {
        index: repeated_name(fix.name, fix.origin, first.origin)
        for index, fix in enumerate(fixes)
        if (first := firsts.setdefault(fix.name, fix)) is not fix
    }


def _refuse(fixes: Sequence[Fix], errors: dict[int, str]) -> list[Fix]:
    return [refused(fix.name, fix.origin, errors[index]) if index in errors else fix for index, fix in enumerate(fixes)]
