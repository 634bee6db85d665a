"""What runs in a function's own process, which may be another environment's: Python 3.9 on, pandas 1.5 on.

These modules import only each other, the standard library, NumPy and pandas. `launch.py` gives them a private name.
"""
