"""Fuzzing from end to end: the gate as the search's judge, and the finds with their files."""
