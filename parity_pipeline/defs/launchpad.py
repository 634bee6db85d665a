"""The Launchpad's keys as settings, and the settings as its first contents."""

import hashlib
import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from parity_pipeline.errors import InputError
from parity_pipeline.io.files import shown
from parity_pipeline.io.outputs import configured_folder
from parity_pipeline.options import SideOptions, side_options
from parity_pipeline.settings import Settings, find_config, load_settings

FILLED_IN = "filled_in"


class _Given(Struct, frozen=True, kw_only=True):
    config: str | None = None
    pairs: list[str] | str | None = None
    prices: list[str] | str | None = None
    start: str | None = field(name="from", default=None)
    end: str | None = field(name="to", default=None)
    tolerance: float | None = None
    as_of: str | None = None
    prove: bool | None = None
    mismatches: bool | None = None
    out: str | None = None
    closes: str | None = None


_KEYS = (*_Given.__struct_encode_fields__, *SideOptions.__struct_fields__)


def overrides_in(config: Mapping[str, object]) -> dict[str, object]:
    """Less what is as it was filled in. That would override each pair's own terms, and any later edit of the file."""
    filled_in = str(config.get(FILLED_IN)).split()
    given = {key: value for key, value in config.items() if value is not None and key != FILLED_IN}
    return {key: value for key, value in given.items() if _mark(key, value) not in filled_in}


def settings_with(overrides: Mapping[str, object]) -> Settings:
    require_known_keys(overrides, _KEYS)
    try:
        given = msgspec.convert(overrides, _Given, strict=False)  # YAML takes 1e-5 for a text
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        raise InputError(f"the run's config: {place.rstrip('`')}: {problem}") from None
    settings = load_settings(
        _path(given.config),
        pairs=[given.pairs] if isinstance(given.pairs, str) else given.pairs,
        prices=[given.prices] if isinstance(given.prices, str) else given.prices,
        tolerance=given.tolerance,
        out=_path(given.out),
        start=given.start,
        end=given.end,
        as_of=given.as_of,
        prove=given.prove,
        mismatches=given.mismatches,
        closes=given.closes,
        options=side_options(**{key: overrides.get(key) for key in SideOptions.__struct_fields__}),
    )
    return replace(settings, out=settings.out or settings.default_out)


def require_known_keys(given: Mapping[str, object], known: tuple[str, ...]) -> None:
    for key in given:
        if key not in known:
            nearest = get_close_matches(key, known, 1)
            advice = f"did you mean `{nearest[0]}`?" if nearest else f"the keys are {', '.join(known)}"
            raise InputError(f"the run's config: `{key}` is not a key; {advice}")


def out_folder(overrides: Mapping[str, object]) -> Path:
    """Even where the settings are at fault. A settings file that does not exist gives way to the project's own."""
    named = _path(overrides.get("config"))
    config = find_config(named if named and named.exists() else None)
    root = config.absolute().parent if config and config.exists() else Path.cwd()
    return _path(overrides.get("out")) or configured_folder(config) or Settings(root=root).default_out


def filled_in(settings: Settings) -> dict[str, object]:
    """With a mark for each value, by which a run tells those that were edited."""
    values = {
        "pairs": [shown(pair) if isinstance(pair, Path) else pair.name for pair in settings.pairs],
        "prices": [f"{one.symbol}={shown(one.path)}" if one.symbol else shown(one.path) for one in settings.prices],
        "from": settings.default_start and str(settings.default_start),
        "to": settings.default_end and str(settings.default_end),
        "tolerance": settings.tolerance,
        "calendar": settings.calendar or "XNYS",
        "closes": settings.closes,
        "prove": settings.prove,
        "mismatches": settings.mismatches,
        "out": shown(settings.out or settings.default_out),
    }
    config: dict[str, object] = {key: value for key, value in values.items() if value is not None}
    return config | {FILLED_IN: " ".join(_mark(key, value) for key, value in config.items())}


def _mark(key: str, value: object) -> str:
    """The UI may write a number in another way: 0.0 as 0, or 1.0e-06 as the text 1e-06."""
    if key == "tolerance" and re.fullmatch(r"\d+(\.\d*)?(e-?\d+)?", str(value)):
        value = float(str(value))
    return hashlib.sha256(repr((key, value)).encode()).hexdigest()[:7]


def _path(value: object) -> Path | None:
    return Path(os.path.expanduser(value)) if isinstance(value, str) and value else None
