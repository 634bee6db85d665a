"""The Launchpad's keys as settings, the settings as its first contents, and advice in its terms."""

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
_FLAG = re.compile(rf"`?(?<![\w-])--({'|'.join(key.replace('_', '-') for key in _KEYS)})\b(?!-)`?")
_ADVICE = {
    "--out writes them all": "report.html has them all",
    "--changes old --changes new": "`changes: [old, new]` in the Launchpad",
    "`calendar` (--calendar)": "`calendar`",
    "with --prices or in parity.toml": "under `prices`, in the Launchpad or in parity.toml",
    "Run `parity refresh`": "Launch the job refresh_and_check",
}
_FLAG_AND_VALUE = re.compile(r"(?<![\w-])--(blanks|closes|calendar|from) (zero|keep|raw|adjusted|[A-Z\d][\w/-]+)")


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
        Path(given.config) if given.config else None,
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
    """Even where the settings are at fault."""
    config = find_config(_path(overrides.get("config")))
    default = Settings(root=config.absolute().parent if config else Path.cwd()).default_out
    folder = _path(overrides.get("out")) or configured_folder(config)
    if folder or not config or os.path.lexists(config):
        return folder or default
    return out_folder({}) if overrides.get("config") else Settings().default_out  # no such file: the project's own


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


def in_launchpad_terms(text: str) -> str:
    """The core's advice names the command's options. The files keep those, so that they equal the command's."""
    for advice, replacement in _ADVICE.items():
        text = text.replace(advice, replacement)
    text = _FLAG_AND_VALUE.sub(r"`\1: \2`", text)
    return _FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", text)


def _mark(key: str, value: object) -> str:
    """The UI may write a number in another way: 0.0 as 0, or 1.0e-06 as the text 1e-06."""
    if key == "tolerance" and re.fullmatch(r"\d+(\.\d*)?(e-?\d+)?", str(value)):
        value = float(str(value))
    return hashlib.sha256(repr((key, value)).encode()).hexdigest()[:7]


def _path(value: object) -> Path | None:
    return Path(os.path.expanduser(value)) if isinstance(value, str) and value else None
