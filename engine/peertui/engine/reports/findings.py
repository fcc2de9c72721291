"""What a run shows, in a few plain sentences."""

from collections.abc import Iterator

from peertui.engine.method.wording import starter_notice
from peertui.engine.reports.analysis import Analysis
from peertui.engine.reports.calibration import LEAST_KEYS
from peertui.engine.reports.comparison import compare
from peertui.engine.reports.statistics import Figure, Paired
from peertui.engine.text import count

ENOUGH = 30
SIGNIFICANT = 0.05


def sentences(a: Analysis) -> Iterator[str]:
    keyed, figure = int(a.keyed.sum()), a.figure(a.right(a.rule))
    if keyed:
        accuracy = f"{percent(figure.accuracy)} (95% interval {interval(figure)})"
        yield f"Rule {a.rule} got {figure.correct:,} of {count(keyed, 'keyed question')} right: {accuracy}."
    elif a.traces:
        yield "No question has a key that can be marked, so this shows agreement and scores alone."
    if 0 < keyed < ENOUGH:
        yield "That is too few questions to tell methods or agents apart."
    elif keyed:
        for name, test in a.tests.items():
            rival = "the vote" if name == "vote" else f"the best agent in hindsight, {a.best_agent}"
            yield "It " + _outcome(test, f"{rival} ({percent(a.figure(a.rivals[name]).accuracy)})")
    yield from caveats(a)


def versus(first: Analysis, second: Analysis) -> str:
    one, other, test = compare(first, second)
    if not (shared := one.total):
        return "These runs share no keyed questions."
    ours, theirs = (f"run {a.run.id} ({a.rule}, {percent(f.accuracy)})" for a, f in ((first, one), (second, other)))
    return f"On the {count(shared, 'keyed question')} they share, {ours} {_outcome(test, theirs)}"


def caveats(a: Analysis) -> Iterator[str]:
    if a.unfinished:
        yield f"Left out as unfinished: {count(a.unfinished, 'question')}. `peertui resume {a.run.id}` goes on."
    if a.partial:
        yield (
            f"Reviewing stopped early on {count(a.partial, 'question')}, so other rules, sub-panels and the judges are "
            f"not reported. `peertui resume {a.run.id} --review full` completes the matrices."
        )
    elif a.missing_reviews:
        yield f"The matrices lack {count(a.missing_reviews, 'review')}, which the means leave out."
    if a.asked != a.rule:
        needs = "whole matrices" if a.partial else f"{LEAST_KEYS} keyed questions to be cross-validated"
        yield f"Rule {a.asked} needs {needs}; this reports {a.rule}."
    if a.traces and not a.reviewed and not a.partial:
        yield "There are no reviews, so rules that use scores fall back on their tie-breaks."
    yield from filter(None, [starter_notice(a.run)])


def _outcome(test: Paired, rival: str) -> str:
    figures = f"{test.rescued:,} rescued, {test.spoiled:,} spoiled, p {p_value(test.p, '= ')}"
    if test.p < SIGNIFICANT:
        return f"{'beats' if test.rescued > test.spoiled else 'loses to'} {rival}: {figures}."
    if not test.rescued + test.spoiled:
        return f"is right on just the same questions as {rival}."
    return f"and {rival} differ on too few questions to tell which is better: {figures}."


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def interval(figure: Figure) -> str:
    return "–" if figure.low is None or figure.high is None else f"{100 * figure.low:.1f}–{figure.high:.1%}"


def p_value(p: float, equals: str = "") -> str:
    return "< 0.001" if p < 0.001 else f"{equals}{p:.3f}"
