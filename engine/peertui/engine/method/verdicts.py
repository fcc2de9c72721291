"""A rule's choice for each trace, with what a reader should know about it."""

from collections.abc import Sequence

import numpy as np

from peertui.engine.method import rules
from peertui.engine.method.matrix import NONE, Matrix, mean
from peertui.models.records import Flag, Run, Trace, Verdict
from peertui.models.settings import Rule

SOUND = 3  # the lowest score that a right answer gets on the rubric


def verdicts(traces: Sequence[Trace], run: Run, rule: Rule | None = None) -> list[Verdict]:
    rule, names = rule or run.settings.rule, run.settings.names
    matrix = Matrix.of(traces, names, run.settings.self_review)
    chosen = rules.select(matrix, rule, run.calibration)
    voted = rules.select(matrix, "vote").winner
    answers, means = matrix.answer_of(chosen.winner), mean(matrix.stated, 1)
    keyed, closed, reviewed = matrix.gold != NONE, ~matrix.open, ~np.isnan(means).all(1)
    raised = {
        Flag.RIGHT: keyed & (answers == matrix.gold),
        Flag.WRONG: keyed & (answers != matrix.gold),
        Flag.DISAGREED: closed & ((matrix.answers != answers[:, None]) & (matrix.answers != NONE)).any(1),
        Flag.DIFFERS: closed & (answers != matrix.answer_of(voted)),
        Flag.TIE: chosen.tie & (reviewed | (rule == "vote")),
        Flag.LOW: reviewed & ~(means >= SOUND).any(1),
        Flag.CUT_OFF: np.array([any(c.finish != "stop" for c in trace.chains.values()) for trace in traces], bool),
        Flag.SHORT: np.array([bool(trace.failures) for trace in traces], bool),
        Flag.UNREVIEWED: ~reviewed,
    }
    flags = np.sum([int(flag) * rows for flag, rows in raised.items()], 0)
    sure = rules.confidence(matrix, chosen.winner, run.calibration) if run.calibration else None

    def verdict(row: int, trace: Trace) -> Verdict:
        agent = None if chosen.winner[row] == NONE else names[chosen.winner[row]]
        whole = agent and closed[row] and trace.status == "done"  # confidence was learned on whole matrices
        return Verdict(
            rule,
            agent,
            trace.chains[agent].answer if agent else None,
            Flag(int(flags[row])),
            {name: score for name, score in zip(names, means[row].tolist(), strict=True) if score == score},
            trace.chains[names[voted[row]]].answer if agent and closed[row] else None,
            chosen.decided_by[row],
            float(sure[row]) if sure is not None and whole else None,
        )

    return [verdict(row, trace) for row, trace in enumerate(traces)]


def verdict(trace: Trace, run: Run, rule: Rule | None = None) -> Verdict:
    return verdicts([trace], run, rule)[0]


def missing_reviews(trace: Trace, run: Run) -> list[tuple[str, str]]:
    """The (judge, agent) cells that are still to be scored. Those that failed are not."""
    if trace.status == "done":
        return []
    settled = trace.reviews.keys() | {(failure.by, failure.of) for failure in trace.failures}
    names = run.settings.names
    cells = [(judge, agent) for agent in names if agent in trace.chains for judge in names]
    return [cell for cell in cells if cell not in settled and (run.settings.self_review or cell[0] != cell[1])]
