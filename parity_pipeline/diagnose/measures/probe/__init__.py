"""Runs a function while noting the value of each expression in the user's own files, or replacing some.

This is the tool given to `Function.apply`, so it may run in another environment: these modules import only each
other, the standard library, NumPy and pandas. For one call, the user's functions get code compiled from their own
source with a hook round each expression. No trace or profile hook is set, so a debugger's or coverage's stay.
"""

import importlib.util
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from .hooks import Recorder
from .reach import reachable_from
from .rewriting import hooked_code

_ONE_AT_A_TIME = threading.RLock()


def run(
    function: Callable[..., Any],
    prices: pd.DataFrame,
    *,
    rows: list[int],
    replacements: list[dict[str, Any]],
    is_recording: bool,
    encoder: str,
) -> dict[str, Any]:
    """The function's result, the values seen on the sessions `rows[0]` to before `rows[1]`, and its whole numbers.

    `encoder` is the file whose `encode_frame` prepares a result for the way back.
    """
    recorder = Recorder(prices, range(*rows), replacements, is_recording=is_recording)
    with _ONE_AT_A_TIME:
        reach = reachable_from(function)
        originals = {each: each.__code__ for each in reach.functions}
        try:
            for each, code in hooked_code(reach.functions, recorder.add_site).items():
                each.__code__ = code
            with np.errstate(all="ignore"):  # an overflow on values that we put in is nothing to warn the user of
                result = function(prices)
        finally:
            recorder.stop()
            for each, code in originals.items():
                each.__code__ = code
    return {
        "result": _load(encoder).encode_frame(result),
        "tables": recorder.tables(),
        "numbers": sorted(reach.numbers | recorder.numbers),
    }


def _load(path: str) -> Any:
    spec = importlib.util.spec_from_file_location("frames", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
