"""Which reviews could still change an answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from peertui.engine.method.matrix import NONE, TOP_SCORE, Matrix
from peertui.engine.method.rules import select
from peertui.models.records import Trace
from peertui.models.settings import Settings


def needed(trace: Trace, pending: Sequence[tuple[str, str]], settings: Settings) -> list[tuple[str, str]]:
    """Of the pending (judge, agent) reviews, those worth making, most telling first; none once the answer is certain.

    Under every rule a higher score only helps a chain. So a chain can still win only if it wins its best case, in
    which each of its pending reviews is a 5 and all others are 0. The matrix as it stands must give the same answer.
    """
    names, size = settings.names, len(settings.agents)
    now = Matrix.of([trace], names, settings.self_review)
    waiting = np.zeros((size, size), bool)
    for judge, agent in pending:
        waiting[names.index(judge), names.index(agent)] = True

    pooled = settings.rule == "fitted" and bool(trace.question.options)  # chains help all that share their answer
    best_cases = TOP_SCORE * (now.agree()[0] if pooled else np.eye(size))
    filled = np.vstack([best_cases, np.full(size, np.nan)])[:, None, :]
    cases = replace(
        now.rows(np.zeros(size + 1, int)),
        stated=np.where(waiting, filled, now.stated),
        expected=np.where(waiting, filled, now.expected),
    )
    winners = select(cases, settings.rule, settings.calibration).winner
    if len(set(cases.answer_of(winners))) == 1:
        return []
    contenders = now.answers[0] != NONE if pooled else winners[:size] == np.arange(size)
    votes = now.agree()[0].sum(1)
    worth = [pair for pair in pending if contenders[names.index(pair[1])]]
    return sorted(worth, key=lambda pair: votes[names.index(pair[1])])
