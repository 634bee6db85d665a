"""Sizes past which input is refused at once. Each lies well above real use."""

from datetime import date

DOCUMENT_BYTES = 8 * 2**20  # a strategy, a settings file or one line of a fleet
TABLE_BYTES = 2**30  # prices, a recording, an engine's output or a fleet file
TABLE_ROWS = 15_000_000  # of a Parquet file, whose size says little about them
TABLE_CELLS = 100_000_000  # the same
CELLS_READ = 30_000_000  # of any table, less its dates and the columns that are not needed
WORKBOOK_BYTES = 2**28  # unpacked
WORKBOOK_CELLS = 5_000_000
RECORDING_CELLS = 50_000_000  # dates by assets
PAIRS = 1_000_000
PERIOD = 20_000  # also delays and offsets: about 80 years of sessions
TREE_DEPTH = 200
TREE_NODES = 20_000  # also the signals of a v0.3 strategy
FIRST_DATE = date(1900, 1, 1)
LAST_DATE = date(2100, 12, 31)
