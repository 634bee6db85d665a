"""Files → one validated table of closes, and the refresh from Yahoo."""
