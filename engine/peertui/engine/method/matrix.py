"""Many questions' answers and scores as arrays, so that one definition of a rule serves a trace and a whole run."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from peertui.models.records import Trace

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

NONE = -1
TOP_SCORE = 5


@dataclass(frozen=True)
class Matrix:
    answers: Ints  # [question, agent]: an option's index, or NONE. In an open question each chain is its own answer.
    seats: Ints  # [question, agent]: the panel's order
    stated: Floats  # [question, judge, agent]: NaN where there is no review
    expected: Floats  # the same, with the stated score where no expected score is stored
    gold: Ints  # [question]
    open: Bools  # [question]

    @classmethod
    def of(cls, traces: Sequence[Trace], agents: Sequence[str], self_review: bool) -> "Matrix":
        index = {name: number for number, name in enumerate(agents)}
        answers = np.full((len(traces), len(agents)), NONE)
        seats = np.zeros_like(answers)
        stated, expected = np.full((2, len(traces), len(agents), len(agents)), np.nan)
        gold = np.full(len(traces), NONE)
        for row, trace in enumerate(traces):
            codes: dict[str | None, int] = {label: code for code, label in enumerate(trace.question.options)}
            gold[row] = codes.get(trace.question.gold, NONE)
            for chain in trace.chains.values():
                wrote = bool(chain.text or chain.thinking or chain.answer or chain.tokens)
                own = index[chain.agent] if wrote else NONE
                answers[row, index[chain.agent]] = codes.get(chain.answer, NONE) if codes else own
                seats[row, index[chain.agent]] = chain.seat
            for review in trace.reviews.values():
                cell = row, index[review.judge], index[review.agent]
                stated[cell] = review.score
                expected[cell] = review.score if review.expected is None else review.expected
        matrix = cls(answers, seats, stated, expected, gold, np.array([not t.question.options for t in traces], bool))
        return matrix if self_review else matrix.without_self()

    def without_self(self) -> "Matrix":
        own = np.eye(self.answers.shape[1], dtype=bool)
        return replace(self, stated=np.where(own, np.nan, self.stated), expected=np.where(own, np.nan, self.expected))

    def rows(self, chosen: Ints | Bools) -> "Matrix":
        return Matrix(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def panel(self, members: Sequence[int]) -> "Matrix":
        """What these agents would have had alone: their chains, and their reviews of each other."""
        some = list(members)
        stated, expected = (scores[:, some][:, :, some] for scores in (self.stated, self.expected))
        return replace(self, answers=self.answers[:, some], seats=self.seats[:, some], stated=stated, expected=expected)

    def agree(self) -> Bools:
        """[question, agent, agent]: both gave the same answer."""
        same: Bools = (self.answers[:, :, None] == self.answers[:, None, :]) & (self.answers != NONE)[:, :, None]
        return same

    def right(self) -> Bools:
        """[question, agent]: the chain's answer is the key."""
        right: Bools = (self.answers == self.gold[:, None]) & (self.answers != NONE)
        return right

    def answer_of(self, winners: Ints) -> Ints:
        return np.where(winners == NONE, NONE, self.answers[np.arange(len(winners)), winners])


def mean(scores: Floats, axis: int | tuple[int, ...]) -> Floats:
    """The mean of the scores that exist; NaN where none does."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.nansum(scores, axis) / (~np.isnan(scores)).sum(axis)
    return means
