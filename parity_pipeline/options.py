"""How a pair's sides are read: the options that `parity.toml`, the command line and Python all take."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct

from parity_pipeline.errors import InputError

Role: TypeAlias = Literal["old", "new"]

OPTION_HINTS = {
    "rename": 'a table such as { "BRK.B" = "BRK-B" }',
    "ignore": 'a list of columns, such as ["turnover"]',
    "changes": '"old" or "new", or a list of the two',
    "blanks": '"zero" or "keep"',
    "closed_days": '"previous"',
    "finished": '"week" or "month"',
}


class SideOptions(Struct, frozen=True, kw_only=True):
    """None is not set, and gives way to a wider setting."""

    calendar: str | None = None
    rename: dict[str, str] | tuple[str, ...] | str | None = None  # a table, or texts such as `A=B`
    ignore: tuple[str, ...] | str | None = None
    changes: tuple[Role, ...] | Role | None = None
    blanks: Literal["zero", "keep"] | None = None
    closed_days: Literal["previous", "next"] | None = None
    finished: Literal["week", "month"] | None = None

    def __post_init__(self) -> None:
        self.renamed()

    def over(self, wider: "SideOptions") -> "SideOptions":
        """These options, and `wider`'s where they are not set."""
        fields = SideOptions.__struct_fields__
        own = {name: value for name in fields if (value := getattr(self, name)) is not None}
        return SideOptions(**{name: getattr(wider, name) for name in fields} | own)

    def renamed(self) -> tuple[tuple[str, str], ...]:
        if isinstance(self.rename, dict):
            return tuple(self.rename.items())
        return tuple(_split_rename(text) for text in _listed(self.rename))

    def ignored(self) -> tuple[str, ...]:
        return _listed(self.ignore)

    def lists_changes(self, role: Role) -> bool:
        return role in _listed(self.changes)


def side_options(**given: Any) -> SideOptions:
    """From the command line or Python. Raises InputError that names the option."""
    values = {name: plain for name, value in given.items() if (plain := _plain(value))}
    for name, value in values.items():
        try:
            msgspec.convert({name: value}, SideOptions)
        except msgspec.ValidationError as error:
            hint = str(error) if name == "rename" else f"{value!r} is not {OPTION_HINTS.get(name, 'a name')}"
            raise InputError(f"{name.replace('_', '-')}: {hint}") from None
    return msgspec.convert(values, SideOptions)


def _plain(value: object) -> object:
    """A pandas Index is as good as a list."""
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else value


def _listed(value: Sequence[str] | str | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())


def _split_rename(text: str) -> tuple[str, str]:
    # Either name may hold an equals sign of its own, as in `SSO=SPY?L=2` or `EURUSD=X=EUR`.
    for split in (index for index, letter in enumerate(text) if letter == "="):
        name, asset = text[:split].strip(), text[split + 1 :].strip()
        is_inside_a_name = name.upper().endswith("?L") or asset.upper().startswith(("X=", "F="))
        if name and asset and not is_inside_a_name:
            return name, asset
    raise ValueError(f"{text!r} is not of the form A=B, as in BRK.B=BRK-B")
