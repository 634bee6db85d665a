"""Sparing the garbage collector work. Never around a user's code."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def fewer_collections() -> Iterator[None]:
    """A fleet makes millions of objects that all stay in use; looking through them for cycles is time lost."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 100, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
