"""Targets that were written down: in a file, a DataFrame or the output of a program."""
