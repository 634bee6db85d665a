"""Putting questions to z3, within a budget and without losing Ctrl-C."""

import re
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Literal

import z3
from msgspec import Struct

# For each question, in the solver's own steps, so that every machine gives the same answer.
_EFFORT = 5_000_000
# For all questions about a pair. z3 does not count some of its work; only a pair near the size limits gets this far.
_SECONDS = 10.0
_TRUE_IN_MODEL = re.compile(r"\(define-fun (\w+) \(\) Bool\s+true\)")
_SHARED = threading.local()


class Answer(Struct, frozen=True):
    status: Literal["possible", "impossible", "undecided"]
    true: frozenset[str] = frozenset()  # where it is possible, the names that are true in one example


class Solver:
    def __init__(self, facts: str) -> None:
        """`facts` is SMT-LIB that declares the names and asserts what always holds."""
        self._facts = facts
        self._seconds_left = _SECONDS

    def ask(self, claims: Iterable[str], *, repeatable_example: bool = False) -> Answer:
        """Whether all the claims can hold at once.

        A context is costly to make, so one is shared. The example that it picks depends on what it was asked before.
        """
        if self._seconds_left <= 0:
            return Answer("undecided")
        text = f"{self._facts}\n(assert (and true {' '.join(claims)}))"
        context = z3.Context() if repeatable_example else vars(_SHARED).pop("context", None) or z3.Context()
        started = time.monotonic()
        # Python raises KeyboardInterrupt in the main thread. Inside z3's bindings it would be delayed or swallowed.
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(_check, text, context)
            try:
                is_done = bool(wait([job], self._seconds_left).done)
            finally:
                while not job.done():
                    context.interrupt()
                    wait([job], 0.01)
        self._seconds_left -= time.monotonic() - started
        if not is_done or job.result().status == "undecided":
            self._seconds_left = 0  # the next question would be as hard
            return Answer("undecided")
        if not repeatable_example:  # an interrupted context is not used again
            _SHARED.context = context
        return job.result()


def _check(text: str, context: z3.Context) -> Answer:
    solver = z3.SimpleSolver(context)
    solver.set(rlimit=_EFFORT, ctrl_c=False)
    solver.from_string(text)
    status = solver.check()
    if status == z3.sat:
        return Answer("possible", frozenset(_TRUE_IN_MODEL.findall(solver.model().sexpr())))
    return Answer("impossible" if status == z3.unsat else "undecided")
