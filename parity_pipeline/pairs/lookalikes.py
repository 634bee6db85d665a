"""Telling, by its name or its first bytes, whether a file that we would not read was meant as part of a pair."""

import os
import re
from difflib import SequenceMatcher
from enum import Enum
from functools import lru_cache

from parity_pipeline.io.outputs import OWN_FILES

FLEET_SUFFIXES = (".jsonl", ".ndjson")


class Part(Enum):
    """The value is the way to have such a file checked."""

    STRATEGY = "a pair is a folder of its own, with v03.json and v04.json"
    FLEET = "a fleet is a .jsonl file with one whole pair on each line"
    HISTORY = "a live history is named v03_history.csv, .json or .parquet"
    TERMS = "a pair's range and waivers go in pair.toml"


_HEAD_BYTES = 2**16
_OTHER_FILES = {"expected.json", "parity.toml", "pyproject.toml", *OWN_FILES}
_PROSE_CHARTS_AND_CODE = re.compile(
    r"^readme\b|\.(md|rst|pdf|docx?|pptx?|html?|css|log|png|jpe?g|gif|svg|webp|ipynb|py[ci]?|[cm]?[jt]sx?|r|sh)$"
)
# The locks, swap files and resource forks of editors and archivers, and our own drafts.
_LEFTOVER = re.compile(r"\._|\.#|\.~lock\.|~\$|\..*\.(sw[a-p]|parity\.tmp)$|.*:zone\.identifier$")
_TABLE = re.compile(r"\.([ct]sv|parquet|pq|xlsx?)\b")

_SIDE_ALONE = re.compile(r"[._]*(v[0o][._ -]?[34]|v[._ -]?0?[34])(\.(txt|json\w*|jsn|jso|josn|ya?ml|toml|bak))*~?$")
_SIDE_IN_NAME = re.compile(r"(?<![a-z])v[0o][._ -]?[34](?!\d)")
_FLEET_NAME = re.compile(r".*\.(jsonl|ndjson|jsonlines)\b|fleet\.json")
_TERMS_NAME = re.compile(r"[._]*pair(\.(toml|tml|ya?ml|json|ini|cfg|txt)\b|$)")
_HISTORY_WORDS = {"v", "live", "old", "copy", "of", "final", "allocation", "allocations"}

_JSON_START = re.compile(
    rb"[\x80-\xff]{0,3}\s*+((//|```).*+\s*+)*+[\[{]"
)  # after a byte order mark, comments or a fence
_FLEET_KEY = re.compile(rb'"v0[34]"\s*:\s*\{')
_STRATEGY_KEY = re.compile(
    rb'"kind"\s*:\s*"tactical/|"op"\s*:\s*"(allocate|if)"|"indicator(Id)?1"\s*:|"hold"\s*:\s*\[\s*\['
    rb'|"rules"\s*:\s*\{\s*"(signals|allocations|indicators)"'
)
_TERMS_KEY = re.compile(rb"^(\xef\xbb\xbf)?[ \t]*((about|from|to)[ \t]*=|\[\[waivers\]\])", re.MULTILINE)
_SETTINGS_KEY = re.compile(rb"^[ \t]*((pairs|prices|tolerance|out)[ \t]*=|\[(accept|engines|pair)\b)", re.MULTILINE)


@lru_cache(maxsize=1024)
def is_unrelated(name: str) -> bool:
    """Whether a lower-case name is that of prose, a chart, code, settings, a report or an editor's leftover."""
    return name in _OTHER_FILES or bool(_PROSE_CHARTS_AND_CODE.search(name) or _LEFTOVER.match(name))


def resembled_part(entry: os.DirEntry[str], *, beside_a_pair: bool) -> Part | None:
    """Raises OSError where the name does not tell and the file cannot be read."""
    name = entry.name.lower()
    if part := _part_by_name(name, beside_a_pair):
        return part
    if _TABLE.search(name):
        return None
    entry.stat()  # a dangling link may have led to anything
    if not entry.is_file():
        return None
    with open(entry, "rb") as stream:
        head = stream.read(_HEAD_BYTES).replace(b"\0", b"")  # UTF-16 has the same keys, spaced out
    if _JSON_START.match(head) and _STRATEGY_KEY.search(head):
        return Part.FLEET if _FLEET_KEY.search(head) else Part.STRATEGY
    if beside_a_pair and ".toml" in name and _TERMS_KEY.search(head) and not _SETTINGS_KEY.search(head):
        return Part.TERMS
    return None


@lru_cache(maxsize=1024)
def _part_by_name(name: str, beside_a_pair: bool) -> Part | None:
    if _is_history_name(name, beside_a_pair):
        return Part.HISTORY
    if _SIDE_ALONE.match(name) or (_SIDE_IN_NAME.search(name) and re.search(r"\.json(?!l)", name)):
        return Part.STRATEGY
    if _FLEET_NAME.match(name) and not name.endswith(FLEET_SUFFIXES):
        return Part.FLEET
    if _TERMS_NAME.match(name) or name.startswith("pair.toml"):
        return Part.TERMS
    if beside_a_pair and (name == "waivers.toml" or _is_close(name, "pair.toml")):
        return Part.TERMS
    return None


def _is_history_name(name: str, beside_a_pair: bool) -> bool:
    """`SPY_history.csv` is a price file: a history's name has a version in it, or nothing else."""
    stem = re.sub(r"(\.(?!hist)[a-z]+)+~?$", "", name)
    words = re.findall(r"[a-z]+", stem)
    others = {word for word in words if word != "hist" and not _is_close(word, "history")}
    says_history = len(others) < len(set(words))
    if says_history and re.search(r"(?<![a-z])v[0o]?[._ -]?[34](?!\d)", stem):
        return True
    if not beside_a_pair or not (_TABLE.search(name) or ".json" in name):
        return False
    if says_history:
        return others <= _HISTORY_WORDS or stem.endswith(".history")
    return bool(_TABLE.search(name)) and stem.startswith(("v03", "v0.3")) and others <= _HISTORY_WORDS


def _is_close(typed: str, meant: str) -> bool:
    return SequenceMatcher(None, typed, meant).ratio() >= 0.8
