"""Each module's `record_targets` runs a user's unchanged strategy in one backtester, and returns what it asked for.

They import only their backtester, pandas and each other, on Python 3.9 and later. So a function's worker can lend
them to an environment that does not have this project.
"""
