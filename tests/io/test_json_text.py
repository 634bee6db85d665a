import json
import tomllib
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parity_pipeline.io.files import File
from parity_pipeline.io.json_text import JsonText, rename_key
from parity_pipeline.io.toml_text import append_tables

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | st.floats(-9, 9) | st.text('a"\\,:{] é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k":', max_size=2), inner, max_size=3),
    max_leaves=8,
)
LAYOUTS = st.sampled_from([{}, {"indent": 2}, {"indent": "\t"}, {"separators": (",", ":")}])


def test_what_is_not_edited_keeps_its_bytes():
    before = '\ufeff {"a" : 1.50,"b":[ ],\r\n\t"a":1E2 , "c":"\\u00e9", "d": [1,1 ,{ }] }\r\n'.encode()
    text = JsonText(before)
    assert (text.to_bytes(), text.value["a"]) == (before, 100)
    text.value["a"] = 7
    rename_key(text.value, "c", "e")
    assert text.to_bytes() == before.replace(b"1E2", b"7").replace(b'"c"', b'"e"')


@given(VALUES, VALUES, LAYOUTS)
def test_edits_take_the_layout_of_the_text(moved, added, layout):
    def edit(document):
        del document["first"], document["list"][0]
        document["list"].append(added)
        document["wrapped"] = {"new": [added], "moved": document["wrapped"]}
        document["last"] = added
        return document

    layout = {"ensure_ascii": False, **layout}
    written = json.dumps({"first": 1, "list": [[1], [2]], "wrapped": moved}, **layout)
    text = JsonText(written.encode())
    edit(text.value)
    assert text.to_bytes().decode() == json.dumps(edit(json.loads(written)), **layout)


@pytest.mark.parametrize(
    "before",
    [
        "",
        "# mine",
        "\ufeffa = 1 # mine\r\n",
        '[[w]]\nx = "" # mine\n',
        "w = [] # mine",
        'w = [\n  {x = ""}, # mine\n]\n',
    ],
)
def test_tables_are_added_after_the_comments_and_text_stays_text(before):
    table = {"x": '"\n[[w]]\\ \x1b\x7f😀', "on": date(2020, 1, 2), "of": ["A", "B"]}
    after = append_tables(File("pair.toml", before.encode()), "w", [table, table]).decode()
    old, new = (tomllib.loads(text.removeprefix("\ufeff")) for text in (before, after))
    assert new == old | {"w": [*old.get("w", []), table, table]}
    assert after.count("# mine") == before.count("# mine")
    assert before.startswith("w =") or after.startswith(before)
    assert after.count("\r\n") == (after.count("\n") if "\r" in before else 0)
