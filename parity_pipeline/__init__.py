"""Check that a trading strategy asks for the same portfolio after it moves to another engine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"
__all__ = ["InputError", "Report", "check", "diff", "fix", "fuzz", "load_prices", "port", "prove"]

if TYPE_CHECKING:
    from parity_pipeline.api.fixing import fix
    from parity_pipeline.api.fuzzing import fuzz
    from parity_pipeline.api.gating import check, diff, load_prices
    from parity_pipeline.api.porting import port, prove
    from parity_pipeline.errors import InputError
    from parity_pipeline.report.report import Report

_MODULES = {
    "InputError": "errors",
    "Report": "report.report",
    "check": "api.gating",
    "diff": "api.gating",
    "fix": "api.fixing",
    "fuzz": "api.fuzzing",
    "load_prices": "api.gating",
    "port": "api.porting",
    "prove": "api.porting",
}


def __getattr__(name: str) -> Any:
    # On demand, so that `parity --help` does not wait for pandas.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
