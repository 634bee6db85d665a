"""Check that a trading strategy asks for the same portfolio after it moves to another engine."""

from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["InputError", "Report", "check", "diff", "load_prices", "port", "prove"]

if TYPE_CHECKING:
    from parity_pipeline.api import InputError, Report, check, diff, load_prices, port, prove


def __getattr__(name: str) -> Any:
    # On demand, so that `parity --help` does not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from parity_pipeline import api

    return getattr(api, name)
