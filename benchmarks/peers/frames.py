"""`frames.py parity|datacompy OLD NEW REPEATS` compares two Parquet files of weights, and prints the best time.

With repeats, the frames are loaded first and one round warms up.
"""

import json
import sys
import time

import pandas as pd


def with_datacompy(old, new):
    from datacompy import PandasCompare

    columns = PandasCompare(old, new, on_index=True, abs_tol=1e-6).column_stats
    return sum(column["unequal_cnt"] for column in columns)


def with_parity(old, new):
    from parity_pipeline import diff

    return diff(old, new).pairs[0].mismatched_cells


compare, frames, seconds = globals()[f"with_{sys.argv[1]}"], [pd.read_parquet(path) for path in sys.argv[2:4]], []
for _ in range(int(sys.argv[4]) + 1):
    copies = [frame.copy() for frame in frames] if int(sys.argv[4]) else frames  # datacompy renames their columns
    start = time.perf_counter()
    mismatched = compare(*copies)
    seconds.append(time.perf_counter() - start)
print(json.dumps({"seconds": min(seconds[1:] or seconds), "mismatched": int(mismatched)}))
