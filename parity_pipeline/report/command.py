"""The `parity explain` command for each of a report's pairs, to be run from the folder where the report was made."""

import os
import re
import shlex
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from parity_pipeline.compare.result import Checked, PairResult
from parity_pipeline.engines.engine import Engine
from parity_pipeline.engines.function.engine import FunctionEngine
from parity_pipeline.engines.function.named import NamedFunction
from parity_pipeline.io.files import File
from parity_pipeline.report.result import Result
from parity_pipeline.settings import NamedPair, PricePath

_FLEET_LINE = re.compile(r"(.*): line \d+", re.DOTALL)


class Commands:
    """A command is `parity explain`, a pair's `subject`, and `options`."""

    def __init__(self, report: Result) -> None:
        self._report, self._settings = report, report.settings
        self._named = {pair.origin: pair for pair in self._settings.pairs if isinstance(pair, NamedPair)}
        self._fleet = cache(lambda path: _quoted(_relative(path)) if os.path.isfile(path) else None)
        prices = self._prices()
        self.options = "" if prices is None else " ".join(self._options(prices))
        self._has_prices = prices is not None

    def subject(self, checked: Checked) -> str | None:
        """None where a side or the prices were given in Python, and so have no name that a command could take."""
        pair, origin = checked.result, checked.origin
        if not self._has_prices:
            return None
        if not origin:
            subject = self._sides(pair)
        elif origin in self._named:
            subject = _quoted(pair.name)
        elif (line := _FLEET_LINE.fullmatch(origin)) and (fleet := self._fleet(line[1])):
            subject = f"{fleet} {_option('--name', pair.name)}"
        else:
            subject = self._folder(origin)
        revision = _revision(pair)
        return f"{subject} {_option('--against', revision)}" if subject and revision else subject

    def _folder(self, origin: str) -> str | None:
        path = _relative(origin)
        # A bare name would be taken for a `[pair.NAME]` first.
        return _quoted(path if os.sep in path else os.path.join(os.curdir, path)) if os.path.isdir(origin) else None

    def _sides(self, pair: PairResult) -> str | None:
        if len(self._report.sides) != 2:
            return None
        old, new = self._report.sides
        typed = [_as_typed(side) for side in ((new,) if _revision(pair) else (old, new))]
        if not all(typed):
            return None
        words = [_quoted(text) for text in typed if text]
        for flag, side in (("--old-python", old), ("--new-python", new)):
            if (function := _named_function(side)) and (python := function.launch.python):
                words.append(_option(flag, _relative(python) if os.sep in python else python))
        return " ".join(words)

    def _prices(self) -> list[PricePath] | None:
        """As they were named, if those were the ones used; else the files that they were loaded from."""
        manifests = [prices.manifest for prices in self._report.prices.values() if not prices.manifest.is_fallback]
        paths = list(dict.fromkeys(path for manifest in manifests for path in manifest.hashes))
        named = {os.path.abspath(one.path) for one in self._settings.prices}
        if paths and all(named & {full, os.path.dirname(full)} for full in map(os.path.abspath, paths)):
            return list(self._settings.prices)
        if not all(map(os.path.isfile, paths)):
            return None
        symbols: dict[str, set[str]] = {path: set() for path in paths}
        for origin in (origin for manifest in manifests for origin in manifest.origins):
            symbols[origin.path].add(origin.symbol)
        return [PricePath(Path(path), min(own) if len(own) == 1 else None) for path, own in symbols.items()]

    def _options(self, prices: list[PricePath]) -> Iterator[str]:
        settings, reading = self._settings, self._settings.options
        for one in prices:
            yield _option("--prices", f"{one.symbol}={_relative(one.path)}" if one.symbol else _relative(one.path))
        has_choice = any(prices.manifest.has_other_closes for prices in self._report.prices.values())
        given = [
            ("--config", self._config()),
            ("--from", settings.start),
            ("--to", settings.end),
            ("--tolerance", settings.tolerance if settings.is_tolerance_given else None),
            ("--as-of", self._report.as_of),
            ("--closes", settings.closes if has_choice or settings.closes != "adjusted" else None),
            ("--calendar", reading.calendar or self._prices_calendar()),
            *(("--rename", f"{name}={asset}") for name, asset in reading.renamed()),
            *(("--ignore", column) for column in reading.ignored()),
            ("--changes", "old" if reading.lists_changes("old") else None),
            ("--changes", "new" if reading.lists_changes("new") else None),
            ("--blanks", reading.blanks),
            ("--closed-days", reading.closed_days),
            ("--finished", reading.finished),
        ]
        yield from (_option(flag, str(value)) for flag, value in given if value is not None)

    def _prices_calendar(self) -> str | None:
        """Prices that were loaded in Python bring their calendar to a `diff`."""
        is_diff = len(self._report.checked) == 1 and not self._report.checked[0].origin
        return self._report.pairs[0].calendar if is_diff else None

    def _config(self) -> str | None:
        """None where the command finds it by itself."""
        path = self._settings.file
        return None if path is None or _relative(path) == "parity.toml" else _relative(path)


def _revision(pair: PairResult) -> str | None:
    """With `--against`, the old side is labelled as the new one at that revision."""
    old, new = pair.sides or ("", "")
    before, at, revision = old.rpartition(" at ")
    return revision if at and before.replace("the old command", "the new command") == new else None


def _named_function(side: Engine) -> NamedFunction | None:
    return side.function if isinstance(side, FunctionEngine) and isinstance(side.function, NamedFunction) else None


def _as_typed(side: Engine) -> str | None:
    if function := _named_function(side):
        launch = function.launch
        return f"{_relative(launch.source) if launch.is_file else launch.source}:{launch.name}"
    file = getattr(side, "file", None)
    return _relative(file.path) if isinstance(file, File) and os.path.isfile(file.path) else None


def _relative(path: str | Path) -> str:
    """From the working directory, unless the two have only the root in common."""
    full = os.path.abspath(path)
    relative = full if os.path.commonpath([full, os.getcwd()]) == os.sep else os.path.relpath(full)
    return os.path.join(os.curdir, relative) if relative.startswith(("-", "~")) else relative


def _option(flag: str, value: str) -> str:
    return f"{flag}{'=' if value.startswith('-') else ' '}{_quoted(value)}"


def _quoted(text: str) -> str:
    if text.isprintable():
        return shlex.quote(text)
    # What cannot be seen cannot be copied, so it goes as the escapes that bash and zsh read.
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b"'\\" else f"\\x{byte:02x}" for byte in os.fsencode(text))
    return f"$'{''.join(escaped)}'"
