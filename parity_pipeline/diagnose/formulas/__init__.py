"""Naming the common formula that gives a series from the prices."""
