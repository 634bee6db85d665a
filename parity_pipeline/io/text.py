"""Keeping users' text harmless where it is shown."""

import re

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Control characters could redraw a terminal or break XML, so they show as their escapes."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
