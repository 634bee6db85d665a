"""Sizes past which input is refused at once. Each lies well above real use."""

from datetime import date

DOCUMENT_BYTES = 8 * 2**20  # a strategy, a settings file or one line of a fleet
TABLE_BYTES = 2**30  # prices, a recording, an engine's output or a fleet file
PAIRS = 1_000_000
PERIOD = 20_000  # also delays and offsets: about 80 years of sessions
TREE_DEPTH = 200
TREE_NODES = 20_000  # also the signals of a v0.3 strategy
FIRST_DATE = date(1900, 1, 1)
LAST_DATE = date(2100, 12, 31)
