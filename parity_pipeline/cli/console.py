"""Writing to the terminal: data on stdout, and progress, warnings and errors on stderr."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

from parity_pipeline.io.text import printable

_COLOURS = {"pass": "green", "fail": "red", "warning": "yellow", "error": "red"}
_QUIET_SECONDS = 0.5  # a shorter run needs no progress bar


def say(tone: str, text: str) -> None:
    on_stderr = tone in ("note", "warning", "error")
    encoding = (sys.stderr if on_stderr else sys.stdout).encoding
    text = printable(text).encode(encoding, "backslashreplace").decode(encoding)
    if tone in _COLOURS and not os.environ.get("NO_COLOR"):
        text = typer.style(text, fg=_COLOURS[tone], bold=not on_stderr)  # echo strips it from a pipe
    typer.echo(text, err=on_stderr)


def say_all(lines: Iterable[tuple[str, str]]) -> None:
    for tone, text in lines:
        say(tone, text)


def put(data: str | bytes) -> None:
    """Data is UTF-8 whatever the terminal's encoding."""
    typer.echo(data.encode() if isinstance(data, str) else data, nl=False)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty() or os.environ.get("NO_COLOR"):
        yield None
        return
    with ExitStack() as stack:
        due = time.monotonic() + _QUIET_SECONDS
        bar: Any = None

        def advance(done: int, total: int) -> None:
            nonlocal bar, due
            if time.monotonic() < due:
                return
            if bar is None:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                bar.add_task(title, total=total)
            bar.update(bar.task_ids[0], completed=done)
            due = time.monotonic() + 0.1

        yield advance
