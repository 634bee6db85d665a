"""Asking the causes that run a side again or look inside it. Whatever they meet there, they do not raise."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias, TypeVar, cast

import pandas as pd
from msgspec import Struct

from parity_pipeline.causes import Cause
from parity_pipeline.compare.explanation import Plot
from parity_pipeline.compare.sides import Sides
from parity_pipeline.compare.window import Window
from parity_pipeline.days import Days
from parity_pipeline.diagnose import feature, look_ahead, programs, rules
from parity_pipeline.diagnose.inquiry import KnownMeasures, inquiry_into, plot_of
from parity_pipeline.diagnose.programs import Finding, Inquiry

T = TypeVar("T")
Question: TypeAlias = Callable[[Inquiry], Finding | None]

_BETWEEN_SENTENCES = re.compile(r"(?<=\.) (?=[A-Z`])")


class Answer(Struct, frozen=True):
    cause: Cause
    text: str
    plots: Sequence[Plot]


class Questioning:
    """Of a pair in which a side is a function or a command."""

    def __init__(self, sides: Sides, window: Window, divergent: Days, known_measures: KnownMeasures) -> None:
        self._sides, self._divergent = sides, divergent
        self._window, self._known_measures = window, known_measures
        self.obstacles: list[str] = []  # a sentence for each question that could not be answered

    @cached_property
    def _inquiry(self) -> Inquiry:
        return inquiry_into(self._sides, self._window, self._divergent, self._known_measures)

    def first_questions(self) -> Answer | None:
        """Whether a side gives the same targets twice, and then whether it looks ahead."""
        return self._ask(_unrepeatable, "a second run") or self._ask(look_ahead.find, "look-ahead")

    def feature(self) -> Answer | None:
        return self._ask(feature.find, "the measures")

    def rules(self) -> Answer | None:
        return self._ask(rules.find, "the measures")

    def measures_on(self, position: int) -> tuple[list[str], list[str]]:
        day = pd.Timestamp(self._sides.market.timeline[position])
        old = self._safely(lambda inquiry: programs.measures_on(inquiry, "old", day), "the measures")
        new = self._safely(lambda inquiry: programs.measures_on(inquiry, "new", day), "the measures")
        return self.obstacles if old is None else old, self.obstacles if new is None else new

    def _ask(self, question: Question, topic: str) -> Answer | None:
        finding = self._safely(question, topic) if self._divergent else None
        if finding is None:
            return None
        measures = zip(finding.measures, self._sides.labels, strict=False)
        plots = [plot_of(measure, label, self._sides.market) for measure, label in measures]
        return Answer(cast(Cause, finding.cause), _BETWEEN_SENTENCES.sub("\n", finding.text), plots)

    def _safely(self, work: Callable[[Inquiry], T], topic: str) -> T | None:
        try:
            return work(self._inquiry)
        except Exception as error:  # a user's variables can hold anything, and the verdict must still be given
            sentence = f"Checking {topic} stopped on an error ({type(error).__name__})."
            if sentence not in self.obstacles:
                self.obstacles.append(sentence)
            return None


def _unrepeatable(inquiry: Inquiry) -> Finding | None:
    sentence = programs.unrepeatable(inquiry)
    return Finding("unexplained", f"{sentence}\nSuch a program cannot be gated.") if sentence else None
