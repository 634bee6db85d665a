"""A run's files in its out folder. No earlier verdict is left there, and the files never come from two runs."""

import fcntl
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from parity_pipeline.errors import InputError
from parity_pipeline.io import limits
from parity_pipeline.io.files import read_file, remove_drafts, shown, write_file

# Each command's own files. The first is the one that scripts read: it goes first and comes last.
REPORTS = ("report.json", "junit.xml", "report.md", "report.html", "mismatches.parquet")
PROOFS = ("proof.json",)
FUZZ_RESULTS = ("fuzz.json",)
OWN_FILES = (*REPORTS, *PROOFS, *FUZZ_RESULTS)


def configured_folder(config: Path | None) -> Path | None:
    """`out` in a settings file, even one that is at fault elsewhere."""
    if config is None or not os.path.isfile(config):  # a pipe can be read only once, and that is the run's to do
        return None
    with suppress(InputError):
        for line in read_file(config, limits.DOCUMENT_BYTES).data.decode("utf-8-sig", "replace").splitlines():
            if line.lstrip().startswith("["):
                break
            with suppress(ValueError, RecursionError):
                if isinstance(out := tomllib.loads(re.sub(r"^\s*out\s*=\s*", "out=", line)).get("out"), str) and out:
                    return config.absolute().parent / os.path.expanduser(out)
    return None


def clear(folder: Path | None, names: Sequence[str]) -> None:
    """Remove the files `names` from `folder`, with any drafts of them."""
    if folder is not None and os.path.isdir(folder):
        with _locked(folder):
            _remove(folder, names)


def publish(folder: Path, files: Mapping[str, bytes], names: Sequence[str]) -> None:
    """Put `files` in the place of all of `names`."""
    with _locked(folder):
        _remove(folder, names)
        for name in reversed(names):
            if name in files:
                write_file(folder / name, files[name])


def _remove(folder: Path, names: Sequence[str]) -> None:
    """One file that will not go is no reason to leave the others' verdicts."""
    problems = []
    for name in names:
        try:
            (folder / name).unlink(missing_ok=True)
            remove_drafts(folder / name)
        except OSError as error:
            problems.append(f"{shown(folder / name)}: cannot be replaced: {error.strerror}")
    if problems:
        raise InputError(problems[0])


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"{shown(folder)}: cannot be written: {error.strerror}") from None
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
