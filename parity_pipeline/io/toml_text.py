"""Adding to a TOML file, with its comments and layout as they were."""

import codecs
import json
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

import tomlkit
from tomlkit.items import Array

from parity_pipeline.io.files import File


def append_tables(file: File, key: str, tables: Iterable[Mapping[str, Any]]) -> bytes:
    """The file with more tables in its top-level array `key`. Their values are texts, dates or lists of texts."""
    text = file.text()
    newline = "\r\n" if "\r\n" in text else "\n"
    entries = [[f"{name} = {_literal(value)}" for name, value in table.items()] for table in tables]
    document = tomlkit.parse(text)
    if isinstance(inline := document.get(key), Array):
        inline.extend(tomlkit.value(f"{{ {', '.join(lines)} }}") for lines in entries)
        text = tomlkit.dumps(document)
    else:
        blocks = [newline.join([f"[[{key}]]", *lines, ""]) for lines in entries]
        ended = text if text.endswith("\n") else text + newline
        text = newline.join([ended, *blocks] if text else blocks)
    return (codecs.BOM_UTF8 if file.data.startswith(codecs.BOM_UTF8) else b"") + text.encode()


def _literal(value: Any) -> str:
    # JSON's escapes are all in TOML 1.0, which is what we read; tomlkit also writes those of later versions.
    return str(value) if isinstance(value, date) else json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
