"""Removing an earlier run's verdicts first of all, since the options may be refused or the run cut short."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from parity_pipeline.io import outputs
from parity_pipeline.report.counterexamples import clear_proofs
from parity_pipeline.settings import find_config

_OWN_FILES = {
    "check": outputs.REPORTS,
    "diff": outputs.REPORTS,
    "explain": outputs.REPORTS,
    "prove": outputs.PROOFS,
    "fuzz": outputs.FUZZ_RESULTS,
}
_USE_THE_SETTINGS_FOLDER = ("check", "prove")


def clear_earlier_verdicts(arguments: Sequence[str]) -> None:
    words = list(takewhile(lambda word: word != "--", arguments))
    if not words or words[0] not in _OWN_FILES or "--help" in words:
        return
    command, folder = words[0], _path_option(words, "--out")
    if folder is None and command in _USE_THE_SETTINGS_FOLDER:
        config = find_config(_path_option(words, "--config"))
        folder = outputs.configured_folder(config)
        if folder is None and command == "prove":  # where it writes when it has a counterexample
            folder = (config.parent if config else Path()) / "parity-report"
    if command == "prove":
        clear_proofs(folder)
    outputs.clear(folder, _OWN_FILES[command])


def _path_option(words: Sequence[str], option: str) -> Path | None:
    """As the parser will read it: the value follows a space or an equals sign, and the last one counts."""
    path = None
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if name == option and (text := value if equals else next(remaining, None)) is not None:
            path = Path(text)
    return path
