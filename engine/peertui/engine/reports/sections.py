"""A report as sentences and tables, for the terminal, the TUI, Markdown and HTML alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from peertui.engine.method.matrix import NONE, TOP_SCORE, Bools
from peertui.engine.reports.analysis import SUB_PANEL_AGENTS, Analysis
from peertui.engine.reports.comparison import side_by_side
from peertui.engine.reports.findings import caveats, interval, p_value, percent, sentences, versus
from peertui.engine.reports.statistics import number
from peertui.engine.text import duration

SUB_PANELS_SHOWN = 57  # all those of six agents
_SCORED = ("accuracy", "95% interval", "right", "wrong")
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
    parts = (_accuracy, _questions, _agents, _judges, _sub_panels, _coverage, _topics, _cost)
    return Report(title, list(sentences(analysis)), [one for part in parts for one in part(analysis) if one.rows])


def several(analyses: Sequence[Analysis]) -> Report:
    data = side_by_side(analyses)
    runs, means = data["runs"], data["mean"]
    rows = [
        _row(prefix + name, *(percent(run[kind].get(name, {}).get("accuracy")) for run in runs), _bar(mean))
        for kind, prefix in (("agents", ""), ("rules", "rule "))
        for name, mean in means[kind].items()
    ]
    rows.append(_row("any agent right", *(percent(run["oracle"]["accuracy"]) for run in runs), _bar(means["oracle"])))
    columns = ["", *(f"{run['run']}: {PurePath(run['source']).name} ({run['keyed']:,})" for run in runs), "mean"]
    lead = [versus(*analyses)] if len(analyses) == 2 else []
    lead += [f"Run {a.run.id}: {text}" for a in analyses for text in caveats(a)]
    return Report("Runs side by side", lead, [Section("Accuracy", columns, rows, "The mean weighs each run equally.")])


def _scored(a: Analysis, name: str, right: Bools, among: Bools | bool = True) -> list[Cell]:
    """A row under _SCORED."""
    figure, rows = a.figure(right, among), a.keyed & among
    label, bounds = Cell(name, questions=rows), Cell(interval(figure), questions=rows)
    return [label, _bar(figure.accuracy, rows), bounds, _tally(rows & right), _tally(rows & ~right)]


def _accuracy(a: Analysis) -> Iterator[Section]:
    if not a.keyed.any():
        return
    rights = [(f"rule {rule}{' (cross-validated)' * (rule == 'fitted')}", a.right(rule)) for rule in a.winners]
    rows = [_scored(a, *pair) for pair in (*rights, *a.agents.items(), ("any agent right", a.oracle))]
    yield Section("Accuracy", ["", *_SCORED], rows, "An unanswered question counts as wrong.")
    ours = a.right(a.rule)
    rows = [
        _row(name.replace("_", " "), _tally(ours & ~theirs), _tally(~ours & theirs), p_value(a.tests[name].p))
        for name, theirs in a.rivals.items()
    ]
    columns = ["against", "rescued", "spoiled", "p"]
    yield Section(f"Rule {a.rule}, question by question", columns, rows, "McNemar's exact test.")


def _questions(a: Analysis) -> Iterator[Section]:
    counts = [(label, a.counts[name]) for name, label in _COUNTS.items() if a.traces]
    rows = [_row(label, _tally(chosen), _bar(chosen.mean(), chosen)) for label, chosen in counts]
    yield Section("Questions", ["", "count", "share"], rows)


def _agents(a: Analysis) -> Iterator[Section]:
    rows = []
    for n in a.solvers:
        tallies = map(_tally, (a.winners[a.rule] == n, a.matrix.answers[:, n] == NONE, a.cut_off[:, n]))
        rows.append(_row(a.names[n], _score(number(a.received[n])), *tallies))
    r = a.score_against_accuracy
    note = "" if r is None else f"Received score against accuracy, over agents: r = {r:.2f}."
    yield Section("Agents", ["", "received score", "wins", "unanswered", "cut off"], rows, note)


def _judges(a: Analysis) -> Iterator[Section]:
    rows = [
        _row(f"{a.names.index(name) + 1} {name}", *(_score(f["scores"][agent]) for agent in a.agents))
        for name, f in a.judges.items()
    ]
    yield Section("Mean scores", ["judge, of agent:", *(str(n + 1) for n in a.solvers)], rows)
    rows = [
        _row(name, _score(f["mean"]), _fixed(f["leniency"], "+"), _fixed(f["auc"]), _fixed(f["self_preference"], "+"))
        for name, f in a.judges.items()
    ]
    note = "Leniency is against the other judges. AUC: how often a right chain outscores a wrong one; 0.5 is chance."
    yield Section("Judges", ["", "mean score", "leniency", "AUC", "self-preference"], rows, note)
    rows = []
    for name, f in a.person.items():
        chains = Cell(str(f["chains"]), questions=a.scored_by_person)
        rows.append(_row(name, chains, _bar(f["within_one"]), _fixed(f["mean_gap"]), _fixed(f["correlation"])))
    yield Section("Judges against your scores", ["", "chains", "within 1 point", "mean gap", "r"], rows)


def _sub_panels(a: Analysis) -> Iterator[Section]:
    rows, rule = [], f"rule {a.plain_rule}"
    for panel, right in a.sub_panels[:SUB_PANELS_SHOWN]:
        members = " ".join(str(a.names.index(name) + 1) for name in panel.agents)
        accuracy = _bar(panel.rule.accuracy, a.keyed & right)
        rows.append(_row(members, accuracy, interval(panel.rule), percent(panel.vote.accuracy)))
    note = "; ".join(f"{n + 1} {a.names[n]}" for n in a.solvers) + "."
    if a.held_out_panel is not None:
        held = a.figure(a.held_out_panel)
        note += " The best of many is flattered: chosen on other questions,"
        note += f" it gets {percent(held.accuracy)} ({interval(held)})."
    if len(a.sub_panels) > SUB_PANELS_SHOWN:
        note += f" These are the best {SUB_PANELS_SHOWN}; --json has all {len(a.sub_panels):,}."
    if len(a.solvers) > SUB_PANEL_AGENTS:
        rows = [_row(f"Too many to try above {SUB_PANEL_AGENTS} agents.", "", "", "")]
    yield Section("Sub-panels", ["agents", rule, "95% interval", "vote"], rows, note)
    rows = [_row(str(size), f"{f['panels']:.0f}", _bar(f["rule"]), _bar(f["vote"])) for size, f in a.by_size.items()]
    yield Section("Mean accuracy by panel size", ["agents", "panels", rule, "vote"], rows)


def _coverage(a: Analysis) -> Iterator[Section]:
    covered = {int(chosen.sum()): chosen for chosen in a.coverage.values()}
    rows = [_scored(a, f"{size / a.keyed.sum():.0%}", a.right("fitted"), chosen) for size, chosen in covered.items()]
    note = "The fitted rule, cross-validated, on the questions it is surest of."
    yield Section("Accuracy against coverage", ["surest", *_SCORED], rows, note)


def _topics(a: Analysis) -> Iterator[Section]:
    if a.keyed.any():
        right = a.right(a.rule)
        yield Section("Topics", ["", *_SCORED], [_scored(a, name, right, chosen) for name, chosen in a.topics.items()])
    else:
        rows = [_row(name, _tally(chosen), _tally(chosen & a.counts["disagreed"])) for name, chosen in a.topics.items()]
        yield Section("Topics", ["", "questions", "agents disagree"], rows)


def _cost(a: Analysis) -> Iterator[Section]:
    if any(f["tokens"] for f in a.cost.values()):
        amounts = ("chains", "reviews", "reused", "prompt_tokens", "tokens")
        rows = [_row(name, *(f"{f[k]:,.0f}" for k in amounts), duration(f["seconds"])) for name, f in a.cost.items()]
        note = "Tokens read and written. Reused work counts at what it first cost."
        yield Section("Cost", ["", "chains", "reviews", "reused", "read", "written", "time"], rows, note)


def _row(*cells: Any) -> list[Cell]:
    return [cell if isinstance(cell, Cell) else Cell(cell) for cell in cells]


def _bar(share: float | None, questions: Bools | None = None) -> Cell:
    return Cell(percent(share), bar=share, questions=questions)


def _tally(questions: Bools) -> Cell:
    return Cell(f"{questions.sum():,}", questions=questions)


def _fixed(value: float | None, sign: str = "") -> str:
    return "–" if value is None else f"{value:{sign}.2f}"


def _score(score: float | None) -> Cell:
    return Cell(_fixed(score), heat=None if score is None else score / TOP_SCORE)
