"""Prices on their own: validated, and written out as CSV."""

from datetime import date
from typing import BinaryIO

import numpy as np
import pyarrow.csv

from parity_pipeline.errors import InputError
from parity_pipeline.prices.messages import describe_faults, refusal
from parity_pipeline.prices.model import Fault, long_table
from parity_pipeline.settings import Settings
from parity_pipeline.tasks.check import load_prices


def print_prices(settings: Settings, stream: BinaryIO) -> list[str]:
    """Writes nothing if any fault in the range is refused. Returns the warnings."""
    prices = load_prices(settings)
    start, end = settings.start or date.min, settings.end or date.max

    def is_refused(fault: Fault) -> bool:
        return fault.kind != "dropped" and start <= (fault.day or start) <= end

    if any(map(is_refused, prices.manifest.faults)):
        faults = [fault for fault in prices.manifest.faults if is_refused(fault) or fault.kind == "dropped"]
        raise InputError("the prices are refused:\n" + refusal(faults, settings.accept))
    table = long_table(prices.series)
    dates = table["date"].to_numpy()
    table = table.filter((dates >= np.datetime64(start)) & (dates <= np.datetime64(end))).sort_by("date")
    stream.write(b"date,symbol,close\n")
    pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))
    sample = ["these are synthetic sample prices"] if prices.manifest.is_sample else []
    return describe_faults(prices.manifest.faults) + sample
