"""Several runs beside each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from peertui.engine.reports.analysis import Analysis, plain
from peertui.engine.reports.statistics import Figure, Paired
from peertui.models.records import Trace


def compare(first: Analysis, second: Analysis) -> tuple[Figure, Figure, Paired]:
    """Two runs on the keyed questions they share, matched by content."""

    def identity(trace: Trace) -> tuple[object, ...]:
        return trace.question.text, trace.question.context, tuple(trace.question.options.items()), trace.question.gold

    theirs = {identity(trace): row for row, trace in enumerate(second.traces) if second.keyed[row]}
    pairs = np.array([(row, theirs[identity(t)]) for row, t in enumerate(first.traces) if identity(t) in theirs], int)
    ours, others = pairs.reshape(-1, 2).T
    rights = first.right(first.rule)[ours], second.right(second.rule)[others]
    names = np.array([first.traces[row].question.id for row in ours])
    return Figure.of(rights[0]), Figure.of(rights[1]), Paired.of(*rights, names)


def side_by_side(analyses: Sequence[Analysis]) -> dict[str, Any]:
    """Several runs, with the unweighted mean of each accuracy that all of them have."""
    runs = [analysis.as_json() for analysis in analyses]

    def average(figures: list[dict[str, Any] | None]) -> float | None:
        accuracies = [figure and figure["accuracy"] for figure in figures]
        return None if None in accuracies else float(np.mean(np.array(accuracies, float)))

    means: dict[str, Any] = {
        kind: {name: average([run[kind].get(name) for run in runs]) for one in runs for name in one[kind]}
        for kind in ("rules", "agents")
    }
    shared = dict(zip(("first", "second", "test"), compare(*analyses), strict=True)) if len(analyses) == 2 else None
    return {
        "runs": runs,
        "mean": means | {"oracle": average([run["oracle"] for run in runs])},
        "shared": plain(shared),
    }
