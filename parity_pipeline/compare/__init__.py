"""The comparison. It knows only dated weights."""
