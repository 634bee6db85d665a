"""Prices on their own: validated, and written out as CSV."""

from datetime import date
from typing import BinaryIO

import numpy as np
import pyarrow.csv

from parity_pipeline.errors import InputError
from parity_pipeline.prices.messages import describe_faults, refusal
from parity_pipeline.prices.model import Fault, long_table
from parity_pipeline.settings import Settings
from parity_pipeline.tasks.price_sets import load_prices


def print_prices(settings: Settings, stream: BinaryIO) -> list[str]:
    """Writes nothing if any fault in the range is refused. Returns the warnings.

    Equal closes only warn here: each series is sound, and the danger is to a pair that reads one.
    """
    prices = load_prices(settings)
    start, end = settings.start or date.min, settings.end or date.max

    def is_refused(fault: Fault) -> bool:
        return fault.kind != "same_closes" and start <= (fault.day or start) <= end

    if refused := [fault for fault in prices.refused if is_refused(fault)]:
        raise InputError("the prices are refused:\n" + refusal(refused, settings.accept))
    table = long_table(prices.series)
    dates = table["date"].to_numpy()
    table = table.filter((dates >= np.datetime64(start)) & (dates <= np.datetime64(end))).sort_by("date")
    stream.write(b"date,symbol,close\n")
    pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))
    sample = ["these are synthetic sample prices"] if prices.manifest.is_sample else []
    return describe_faults(prices.manifest.faults) + sample
