"""A report as sentences and tables, for the terminal, the TUI, Markdown and HTML alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from peertui.engine.method.matrix import NONE, TOP_SCORE, Bools
from peertui.engine.method.wording import starter_notice
from peertui.engine.reports.analysis import SUB_PANEL_AGENTS, Analysis, side_by_side
from peertui.engine.reports.calibration import LEAST_KEYS
from peertui.engine.reports.statistics import Figure, Paired
from peertui.engine.text import count, duration

ENOUGH = 30
SIGNIFICANT = 0.05
SUB_PANELS_SHOWN = 57  # all those of six agents
_COUNTS = {
    "unanimous": "all agents agree",
    "disagreed": "agents disagree",
    "tied": "a tie between answers",
    "cut_off": "a chain was cut off",
    "unanswered": "no agent answered",
    "failed": "some work failed",
}


@dataclass(frozen=True)
class Cell:
    text: str
    bar: float | None = None  # 0 to 1
    heat: float | None = None  # 0 to 1
    questions: Bools | None = None  # those behind the figure


@dataclass(frozen=True)
class Section:
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    note: str = ""


@dataclass(frozen=True)
class Report:
    title: str
    sentences: list[str]
    sections: list[Section] = field(default_factory=list)


def report(analysis: Analysis) -> Report:
    title = f"Run {analysis.run.id}: {PurePath(analysis.run.source).name}"
    return Report(title, list(filter(None, _sentences(analysis))), [s for s in _sections(analysis) if s.rows])


def several(analyses: Sequence[Analysis]) -> Report:
    data = side_by_side(analyses)
    runs, rows = data["runs"], []
    for kind, prefix in (("agents", ""), ("rules", "rule ")):
        for name, mean in data["mean"][kind].items():
            rows.append(
                _row(prefix + name, *(_percent(run[kind].get(name, {}).get("accuracy")) for run in runs), _bar(mean))
            )
    rows.append(
        _row("any agent right", *(_percent(run["oracle"]["accuracy"]) for run in runs), _bar(data["mean"]["oracle"]))
    )
    columns = ["", *(f"{run['run']}: {PurePath(run['source']).name} ({run['keyed']:,})" for run in runs), "mean"]
    sentences = [f"Run {a.run.id}: {text}" for a in analyses for text in _caveats(a) if text]
    if shared := data["shared"]:
        first, second, total = *analyses, shared["first"]["total"]
        versus = f"run {second.run.id} ({second.rule}, {_percent(shared['second']['accuracy'])})"
        lead = f"On the {count(total, 'keyed question')} they share, run {first.run.id} ({first.rule}, {_percent(shared['first']['accuracy'])})"
        sentences.insert(
            0,
            f"{lead} {_outcome(Paired(**shared['test']), versus)}" if total else "These runs share no keyed questions.",
        )
    return Report(
        "Runs side by side", sentences, [Section("Accuracy", columns, rows, "The mean weighs each run equally.")]
    )


def _sentences(a: Analysis) -> Iterator[str]:
    keyed, figure = int(a.keyed.sum()), a.figure(a.right(a.rule))
    if keyed:
        yield f"Rule {a.rule} got {figure.correct:,} of {count(keyed, 'keyed question')} right: {_percent(figure.accuracy)} (95% interval {_interval(figure)})."
    elif a.traces:
        yield f"None of the {count(len(a.traces), 'question')} has a key that can be marked, so this shows agreement and scores alone."
    if 0 < keyed < ENOUGH:
        yield "That is too few questions to tell methods or agents apart."
    elif keyed:
        for name, test in a.tests.items():
            rival = "the vote" if name == "vote" else f"the best agent in hindsight, {a.best_agent}"
            yield f"It {_outcome(test, f'{rival} ({_percent(a.figure(a.rivals[name]).accuracy)})')}"
    yield from _caveats(a)


def _caveats(a: Analysis) -> Iterator[str]:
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
        needs = (
            "whole matrices"
            if a.partial
            else f"{LEAST_KEYS} keyed questions, to be scored on ones it was not fitted to"
        )
        yield f"Rule {a.asked} needs {needs}; this reports {a.rule}."
    if a.traces and not a.reviewed and not a.partial:
        yield "There are no reviews, so rules that use scores fall back on their tie-breaks."
    yield starter_notice(a.run)


def _outcome(test: Paired, rival: str) -> str:
    figures = f"{test.rescued:,} rescued, {test.spoiled:,} spoiled, p {_p(test.p, '= ')}"
    if test.p < SIGNIFICANT:
        return f"{'beats' if test.rescued > test.spoiled else 'loses to'} {rival}: {figures}."
    if not test.rescued + test.spoiled:
        return f"is right on just the same questions as {rival}."
    return f"and {rival} differ on too few questions to tell which is better: {figures}."


def _sections(a: Analysis) -> Iterator[Section]:
    right, keyed = a.right(a.rule), a.keyed.any()

    def accuracy(name: str, right: Bools, among: Bools | bool = True) -> list[Cell]:
        figure, rows = a.figure(right, among), a.keyed & among
        hits, misses = (
            Cell(f"{figure.correct:,}", questions=rows & right),
            Cell(f"{figure.total - figure.correct:,}", questions=rows & ~right),
        )
        return _row(
            Cell(name, questions=rows),
            _bar(figure.accuracy, rows),
            Cell(_interval(figure), questions=rows),
            hits,
            misses,
        )

    scored = ["accuracy", "95% interval", "right", "wrong"]
    if keyed:
        rows = [
            accuracy(f"rule {rule}{' (cross-validated)' * (rule == 'fitted')}", a.right(rule)) for rule in a.winners
        ]
        rows += [accuracy(name, right) for name, right in a.agents.items()] + [accuracy("any agent right", a.oracle)]
        yield Section("Accuracy", ["", *scored], rows, "An unanswered question counts as wrong.")
    tests = [
        _row(name.replace("_", " "), _tally(right & ~a.rivals[name]), _tally(~right & a.rivals[name]), _p(test.p))
        for name, test in a.tests.items()
    ]
    yield Section(
        f"Rule {a.rule}, question by question", ["against", "rescued", "spoiled", "p"], tests, "McNemar's exact test."
    )
    counts = [
        _row(_COUNTS[name], _tally(a.counts[name]), _bar(a.counts[name].mean(), a.counts[name]))
        for name in _COUNTS
        if a.traces
    ]
    yield Section("Questions", ["", "count", "share"], counts)

    agents = []
    for name in a.agents:
        facts, n = a.agent_facts(name), a.names.index(name)
        won, silent = _tally(a.winners[a.rule] == n), _tally(a.matrix.answers[:, n] == NONE)
        cut = Cell(str(facts["cut_off"]), questions=a.cut_off[:, n])
        agents.append(_row(name, _score(facts["received"]), won, silent, cut))
    r = a.score_against_accuracy
    note = "" if r is None else f"Received score against accuracy, over agents: r = {r:.2f}."
    yield Section("Agents", ["", "received score", "wins", "unanswered", "cut off"], agents, note)

    solvers = list(a.agents)
    heat = [
        _row(f"{a.names.index(name) + 1} {name}", *(_score(facts["scores"][one]) for one in solvers))
        for name, facts in a.judges.items()
    ]
    yield Section("Mean scores", ["judge, of agent:", *(str(a.names.index(name) + 1) for name in solvers)], heat)
    judges = [
        _row(name, _score(f["mean"]), _fixed(f["leniency"], "+"), _fixed(f["auc"]), _fixed(f["self_preference"], "+"))
        for name, f in a.judges.items()
    ]
    note = "Leniency: against other judges, on the same chains. AUC: how often a right chain outscores a wrong one; 0.5 is chance."
    yield Section("Judges", ["", "mean score", "leniency", "AUC", "self-preference"], judges, note)
    person = [
        _row(
            name,
            Cell(str(f["chains"]), questions=a.scored_by_person),
            _bar(f["within_one"]),
            _fixed(f["mean_gap"]),
            _fixed(f["correlation"]),
        )
        for name, f in a.person.items()
    ]
    yield Section("Judges against your scores", ["", "chains", "within 1 point", "mean gap", "r"], person)

    def numbered(names: list[str]) -> str:
        return " ".join(str(a.names.index(name) + 1) for name in names)

    panels = [
        _row(
            numbered(panel.agents),
            _bar(panel.rule.accuracy, a.keyed & ruled),
            _interval(panel.rule),
            _percent(panel.vote.accuracy),
        )
        for panel, ruled in a.sub_panels[:SUB_PANELS_SHOWN]
    ]
    note = "; ".join(f"{n + 1} {a.names[n]}" for n in a.solvers) + "."
    if a.held_out_panel is not None:
        held = a.figure(a.held_out_panel)
        note += f" The best of many is flattered: chosen on other questions, it gets {_percent(held.accuracy)} ({_interval(held)})."
    if len(a.sub_panels) > SUB_PANELS_SHOWN:
        note += f" These are the best {SUB_PANELS_SHOWN}; --json has all {len(a.sub_panels):,}."
    if len(a.solvers) > SUB_PANEL_AGENTS:
        panels = [_row(f"Too many to try above {SUB_PANEL_AGENTS} agents.", "", "", "")]
    yield Section("Sub-panels", ["agents", f"rule {a.plain_rule}", "95% interval", "vote"], panels, note)
    sizes = [_row(str(size), f"{f['panels']:.0f}", _bar(f["rule"]), _bar(f["vote"])) for size, f in a.by_size.items()]
    yield Section("Mean accuracy by panel size", ["agents", "panels", f"rule {a.plain_rule}", "vote"], sizes)

    covered = {int(rows.sum()): rows for rows in a.coverage.values()}
    surest = [accuracy(f"{size / a.keyed.sum():.0%}", a.right("fitted"), rows) for size, rows in covered.items()]
    yield Section(
        "Accuracy against coverage",
        ["surest", *scored],
        surest,
        "The fitted rule, cross-validated, on the questions it is surest of.",
    )
    if keyed:
        yield Section("Topics", ["", *scored], [accuracy(topic, right, rows) for topic, rows in a.topics.items()])
    else:
        split = a.counts["disagreed"]
        yield Section(
            "Topics",
            ["", "questions", "agents disagree"],
            [_row(t, _tally(rows), _tally(rows & split)) for t, rows in a.topics.items()],
        )
    amounts = ("chains", "reviews", "reused", "prompt_tokens", "tokens")
    cost = [_row(name, *(f"{f[key]:,.0f}" for key in amounts), duration(f["seconds"])) for name, f in a.cost.items()]
    columns = ["", "chains", "reviews", "reused", "read", "written", "time"]
    measured = any(f["tokens"] for f in a.cost.values())
    yield Section(
        "Cost", columns, cost if measured else [], "Tokens read and written. Reused work counts at what it first cost."
    )


def _row(*cells: Any) -> list[Cell]:
    return [cell if isinstance(cell, Cell) else Cell(cell) for cell in cells]


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def _bar(share: float | None, questions: Bools | None = None) -> Cell:
    return Cell(_percent(share), bar=share, questions=questions)


def _tally(questions: Bools) -> Cell:
    return Cell(f"{questions.sum():,}", questions=questions)


def _fixed(value: float | None, sign: str = "") -> str:
    return "–" if value is None else f"{value:{sign}.2f}"


def _score(score: float | None) -> Cell:
    return Cell(_fixed(score), heat=None if score is None else score / TOP_SCORE)


def _interval(figure: Figure) -> str:
    return "–" if figure.low is None or figure.high is None else f"{100 * figure.low:.1f}–{figure.high:.1%}"


def _p(p: float, equals: str = "") -> str:
    return "< 0.001" if p < 0.001 else f"{equals}{p:.3f}"
