"""Once a run knows its out folder, no earlier verdict is left there."""

import os
from pathlib import Path

import pytest

from parity_pipeline.io import outputs
from parity_pipeline.io.files import write_file
from tests.support.build import CASES, PRICES, write

EARLIER = "an earlier pass"
EVERY_FILE = {*outputs.OWN_FILES, "notes.txt"}


@pytest.fixture(autouse=True)
def _earlier_run(_in_an_empty_folder):
    for name in EVERY_FILE:
        write(f"out/{name}", EARLIER)


def cleared():
    return EVERY_FILE - {path.name for path in Path("out").iterdir() if path.read_bytes() == EARLIER.encode()}


@pytest.mark.parametrize(
    ("command", "own"),
    [
        *((command, outputs.REPORTS) for command in ("check", "diff", "explain")),
        ("prove", ["proof.json"]),
        ("fuzz", ["fuzz.json"]),
    ],
)
@pytest.mark.parametrize(
    "options",
    [
        ["--bogus", "--out", "out"],
        ["--out=out", "--tolerance", "tight"],
        ["a", "--out", "first", "--from", "yesterday", "--out", "out"],
        ["a", "--config", "absent.toml", "--out", "out"],
    ],
)
def test_a_refused_command_clears_its_own_files(parity, command, own, options):
    assert parity(command, *options).status == 2
    assert cleared() == set(own)


@pytest.mark.parametrize(("command", "own"), [("check", outputs.REPORTS), ("prove", ["proof.json"])])
@pytest.mark.parametrize("fault", [b"tolerence = 1", b"prices = [", b"# caf\xe9"])
@pytest.mark.parametrize("found_by", ["option", "environment", "folder"])
def test_the_out_folder_of_broken_settings_is_cleared(parity, monkeypatch, command, own, fault, found_by):
    config = write("parity.toml" if found_by == "folder" else "project/gate.toml", "")
    config.write_bytes(fault + (b'\nout = "out"\n' if found_by == "folder" else b'\r\nout = "../out"\r\n'))
    if found_by == "environment":
        monkeypatch.setenv("PARITY_CONFIG", str(config))
    assert parity(command, *(["--config", config] if found_by == "option" else [])).status == 2
    assert cleared() == set(own)


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "--out", "out", "--help"],
        ["check", "--bogus", "--out", "elsewhere"],
        ["diff", "--", "--out", "out"],
        *([command, "--bogus"] for command in ("diff", "explain", "fuzz", "targets")),
    ],
)
def test_a_folder_that_the_run_would_not_write_to_is_left_alone(parity, arguments):
    write("parity.toml", 'out = "out"\n')
    parity(*arguments)
    assert cleared() == set()


def test_settings_in_a_pipe_are_left_for_the_run_to_read(parity):
    reading, writing = os.pipe()
    os.write(writing, b"tolerence = 1\n")
    os.close(writing)
    assert "unknown key `tolerence`" in parity("check", "--config", f"/dev/fd/{reading}").err
    os.close(reading)


def test_a_file_that_cannot_be_removed_does_not_shield_the_others(parity):
    os.remove("out/report.json")
    os.mkdir("out/report.json")
    assert "out/report.json: cannot be replaced" in parity("check", "--out", "out").err
    assert not Path("out/junit.xml").exists()


def test_drafts_of_killed_runs_do_not_pile_up():
    ours = write("out/.report.html.0a.parity.tmp", "")
    outputs.clear(Path("out"), outputs.REPORTS)
    assert not ours.exists()

    old, in_use, users = (write(f"data/{name}", "") for name in (".a.0a.parity.tmp", ".b.0b.parity.tmp", ".c.0c.tmp"))
    for path in (old, users):
        os.utime(path, (0, 0))
    write_file(Path("data/a"), b"")
    assert [path.exists() for path in (old, in_use, users)] == [False, True, True]


def test_a_counterexample_outlives_its_replay_and_goes_with_its_proof(parity):
    pair, found = CASES / "wrong-unreached-branch", Path("out/counterexamples/wrong-unreached-branch.csv")
    assert parity("check", pair, "--prices", PRICES, "--prove", "--out", "out").status == 0
    assert parity("check", pair, "--prices", found, "--out", "out").status == 1
    assert parity("prove", pair, "--out", "out").status == 1
    assert (parity("prove", pair, "--out", "out", "--no-such-option").status, found.exists()) == (2, False)
