"""The command that checks a fuzzed pair again on the same terms, less its prices."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from parity_pipeline.pairs.finding import Found
from parity_pipeline.settings import NamedPair, Settings
from parity_pipeline.tasks.fuzz.results import FuzzedPair

_FLEET_LINE = re.compile(r"(.+): line \d+", re.DOTALL)


def given_options(settings: Settings, config: Path | None, against: str | None) -> list[str]:
    """Those of this run. What the settings file says, the replay will read there."""
    options = settings.options
    given: list[tuple[str, object]] = [
        ("--against", against),
        ("--config", config),
        ("--from", settings.start),
        ("--to", settings.end),
        ("--tolerance", settings.tolerance if settings.is_tolerance_given else None),
        ("--calendar", options.calendar),
        *(("--rename", f"{name}={asset}") for name, asset in options.renamed()),
        *(("--ignore", column) for column in options.ignored()),
        *(("--changes", role) for role in ("old", "new") if options.lists_changes(role)),
        ("--blanks", options.blanks),
        ("--closed-days", options.closed_days),
        ("--finished", options.finished),
    ]
    return [word for name, value in given if value is not None for word in (name, str(value))]


def with_commands(
    results: Sequence[FuzzedPair], found: Sequence[Found], settings: Settings, options: Sequence[str]
) -> Iterator[FuzzedPair]:
    """For pairs that have a name in the settings, a folder or a line in a fleet."""
    named = {one.origin for one in settings.pairs if isinstance(one, NamedPair)}
    as_of = ["--as-of", str(settings.as_of)] if settings.as_of else []
    for result, one in zip(results, found, strict=True):
        if one.origin in named:
            words = ["check", _argument(result.name)]
        elif line := _FLEET_LINE.fullmatch(one.origin):
            words = ["explain", _argument(line[1]), f"--name={result.name}"]
        elif Path(one.origin).is_dir():
            words = ["check", _argument(one.origin)]
        else:  # it was given as a dict
            yield result
            continue
        yield replace(result, command=["parity", *words, *options, *as_of])


def _argument(text: str) -> str:
    return f"./{text}" if text.startswith("-") and Path(text).exists() else text
