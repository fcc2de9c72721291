"""Which chain wins.

Every agent writes a chain, and judges the others' chains from 0 to 5. A rule is a list of tests: the chains that do
best on the first go on to the next, and the panel's order settles what is left. A chain with no answer cannot win.
"""

from dataclasses import dataclass

import numpy as np

from peertui.engine.method.matrix import NONE, TOP_SCORE, Bools, Floats, Ints, Matrix, mean
from peertui.models.errors import PeertuiError
from peertui.models.settings import Calibration, Rule

TESTS: dict[Rule, tuple[str, ...]] = {
    "peer": ("mean", "votes", "expected", "order"),
    "paper": ("mean", "order"),
    "vote": ("votes", "order"),
    "median": ("median", "order"),
    "expected": ("expected", "votes", "order"),
    "fitted": ("chance", "mean", "votes", "expected", "order"),
}


@dataclass(frozen=True)
class Selection:
    winner: Ints  # [question]: an agent, or NONE
    tie: Bools  # chains with different answers were level on the first test
    decided_by: np.ndarray  # the name of the test that left one chain


def select(matrix: Matrix, rule: Rule, calibration: Calibration | None = None) -> Selection:
    chosen = _apply(matrix, TESTS[rule], calibration)
    if rule in ("vote", "fitted") and matrix.open.any():  # with no options there is nothing to count or weigh
        best = select(matrix.rows(matrix.open), "peer")
        chosen.winner[matrix.open], chosen.tie[matrix.open] = best.winner, best.tie
        chosen.decided_by[matrix.open] = best.decided_by
    return chosen


def _apply(matrix: Matrix, tests: tuple[str, ...], calibration: Calibration | None) -> Selection:
    standing = matrix.answers != NONE
    decided_by = np.full(len(standing), "alone", object)
    tie = np.zeros(len(standing), bool)
    for test in tests:
        decided_by[standing.sum(1) > 1] = test
        values = np.where(standing, np.nan_to_num(_measure(test, matrix, calibration), nan=-1), -np.inf)
        standing &= values == values.max(1, keepdims=True)
        if test == tests[0]:
            tie = (standing & (matrix.answers != matrix.answer_of(standing.argmax(1))[:, None])).any(1)
    return Selection(np.where(standing.any(1), standing.argmax(1), NONE), tie, decided_by)


def _measure(test: str, matrix: Matrix, calibration: Calibration | None) -> Floats:
    """[question, agent]: higher is better, and NaN (no review) is worst."""
    match test:
        case "mean":
            return mean(matrix.stated, 1).round(3)
        case "expected":
            return mean(matrix.expected, 1).round(3)
        case "median":
            return np.asarray(np.ma.median(np.ma.masked_invalid(matrix.stated), 1).filled(np.nan).round(3))
        case "votes":
            return np.asarray(matrix.agree().sum(2), float)
        case "chance" if calibration:
            return chances(matrix, calibration).round(9)
        case "chance":
            raise PeertuiError(
                "The fitted rule needs a calibration for this panel. "
                "Run the panel on questions with keys, then `peertui calibrate RUN`."
            )
    return -matrix.seats.astype(float)


def evidence(matrix: Matrix) -> Floats:
    """[question, agent, weight]: for each chain's answer, who gave it, then each judge's mean score of it (-1 to 1)."""
    agree = matrix.agree().astype(float)
    scores = (2 * matrix.expected / TOP_SCORE - 1).transpose(0, 2, 1)
    judged = (agree @ np.nan_to_num(scores)) / np.maximum(agree @ ~np.isnan(scores), 1)
    return np.concatenate([agree, judged], axis=2)


def softmax(weights: Floats, votes: Ints) -> Floats:
    """[question, agent]: the chance of each chain's answer, among the distinct answers given."""
    odds = np.exp(weights - weights.max(1, keepdims=True)) * (votes > 0)
    chance: Floats = odds / np.maximum((odds / np.maximum(votes, 1)).sum(1, keepdims=True), 1e-300)
    return chance


def chances(matrix: Matrix, calibration: Calibration) -> Floats:
    return softmax(evidence(matrix) @ np.array(calibration.agents + calibration.judges), matrix.agree().sum(2))


def confidence(matrix: Matrix, winners: Ints, calibration: Calibration) -> Floats:
    """[question]: how often answers with this much support were right, on questions the fit had not seen."""
    chance = chances(matrix, calibration)[np.arange(len(winners)), winners]
    return np.asarray(np.interp(chance, *np.transpose(calibration.curve)), float)
