"""Every figure of a report, from one run's stored answers and scores."""

import itertools
from dataclasses import asdict, dataclass, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np

from peertui.engine.method.matrix import NONE, Bools, Floats, Ints, Matrix, mean
from peertui.engine.method.rules import select
from peertui.engine.method.verdicts import missing_reviews
from peertui.engine.reports import calibration
from peertui.engine.reports.statistics import FOLDS, Figure, Paired, auc, correlation, folds, number
from peertui.models.records import Chain, Review, Run
from peertui.models.settings import RULES, Rule
from peertui.models.store import Store

SUB_PANEL_AGENTS = 10
COVERAGES = (1.0, 0.9, 0.75, 0.5, 0.25)


@dataclass(frozen=True)
class SubPanel:
    agents: list[str]
    rule: Figure
    vote: Figure


class Analysis:
    """Arrays are over the finished questions; `keyed` picks those that accuracy is counted on."""

    def __init__(self, store: Store, run: Run, rule: Rule | None = None, self_review: bool = False) -> None:
        every = list(store.traces(store.trace_ids(run), texts=False))
        self.run, self.names = run, run.settings.names
        self.traces = [trace for trace in every if trace.status != "pending"]
        self.unfinished = len(every) - len(self.traces)
        self.ids = np.array([trace.id for trace in self.traces], int)
        self.partial = sum(bool(missing_reviews(trace, run)) for trace in self.traces)
        self.with_self = Matrix.of(self.traces, self.names, self_review=True)
        self.between = self.with_self.without_self()
        self.matrix = self.with_self if self_review or run.settings.self_review else self.between
        self.keyed = self.matrix.gold != NONE
        self.reviewed = bool((~np.isnan(self.matrix.stated)).any())
        self.solvers = [n for n, name in enumerate(self.names) if any(name in trace.chains for trace in self.traces)]

        # A partial matrix settles only the rule that it was cut short for, and the vote.
        usable = [one for one in RULES if one != "fitted" and (not self.partial or one in (run.settings.rule, "vote"))]
        self.winners: dict[Rule, Ints] = {one: select(self.matrix, one).winner for one in usable}
        self.chances: Floats | None = None
        if self.keyed.sum() >= calibration.LEAST_KEYS and not self.partial:
            self.winners["fitted"] = self.winners["peer"].copy()
            self.winners["fitted"][self.keyed], self.chances = calibration.cross_validate(self.matrix.rows(self.keyed))
        self.asked = rule or run.settings.rule
        self.rule: Rule = self.asked if self.asked in self.winners else usable[0]
        self.plain_rule: Rule = "peer" if self.rule == "fitted" else self.rule

    def right(self, rule: Rule) -> Bools:
        right: Bools = self.keyed & (self.matrix.answer_of(self.winners[rule]) == self.matrix.gold)
        return right

    def figure(self, right: Bools, among: Bools | bool = True) -> Figure:
        return Figure.of(right[self.keyed & among])

    @cached_property
    def agents(self) -> dict[str, Bools]:
        right = self.matrix.right()
        return {self.names[n]: right[:, n] for n in self.solvers}

    @cached_property
    def best_agent(self) -> str:
        return max(self.agents, key=lambda name: self.agents[name].sum(), default="")

    @cached_property
    def oracle(self) -> Bools:
        return np.asarray(self.matrix.right().any(1))

    @cached_property
    def rivals(self) -> dict[str, Bools]:
        if not self.keyed.any() or not self.agents:
            return {}
        return ({} if self.rule == "vote" else {"vote": self.right("vote")}) | {
            "best_agent": self.agents[self.best_agent]
        }

    @cached_property
    def tests(self) -> dict[str, Paired]:
        names = np.array([trace.question.id for trace in self.traces])
        return {name: Paired.of(self.right(self.rule), right, names) for name, right in self.rivals.items()}

    @cached_property
    def cut_off(self) -> Bools:
        """[question, agent]"""
        cut = [[name in t.chains and t.chains[name].finish != "stop" for name in self.names] for t in self.traces]
        return np.array(cut, bool).reshape(self.matrix.answers.shape)

    @cached_property
    def missing_reviews(self) -> int:
        """Of chains with an answer, in a run that has any reviews."""
        scored, judges = ~np.isnan(self.between.stated), ~np.eye(len(self.names), dtype=bool) & self.reviewed
        return int((~scored & judges & (self.matrix.answers != NONE)[:, None, :]).sum())

    @cached_property
    def scored_by_person(self) -> Bools:
        return np.array([bool(trace.marks.scores) for trace in self.traces], bool)

    @cached_property
    def counts(self) -> dict[str, Bools]:
        agreeing, answered = self.matrix.agree().sum(2).max(1), (self.matrix.answers != NONE).sum(1)
        return {
            "unanimous": ~self.matrix.open & (answered > 1) & (agreeing == answered),
            "disagreed": ~self.matrix.open & (agreeing < answered),
            "unanswered": answered == 0,
            "cut_off": self.cut_off.any(1),
            "tied": select(self.matrix, self.plain_rule).tie & (self.rule != "fitted"),
            "failed": np.array([bool(trace.failures) for trace in self.traces], bool),
        }

    @cached_property
    def sub_panels(self) -> list[tuple[SubPanel, Bools]]:
        """Each panel of two or more, judged only by its own members."""
        if self.partial or not self.keyed.any() or len(self.solvers) > SUB_PANEL_AGENTS:
            return []
        found = []
        for size in range(2, len(self.solvers) + 1):
            for members in itertools.combinations(self.solvers, size):
                part = self.matrix.panel(members)
                vote = part.answer_of(select(part, "vote").winner) == part.gold
                same = not self.reviewed and self.plain_rule in ("peer", "expected")  # with no scores, these vote
                ruled = vote if same else part.answer_of(select(part, self.plain_rule).winner) == part.gold
                found.append((SubPanel([self.names[n] for n in members], self.figure(ruled), self.figure(vote)), ruled))
        return sorted(found, key=lambda pair: -pair[0].rule.correct)

    @cached_property
    def held_out_panel(self) -> Bools | None:
        """Right or not under the sub-panel that does best on the other folds."""
        if len(self.sub_panels) < 2 or self.keyed.sum() < 2 * FOLDS:
            return None
        larger_first = sorted(self.sub_panels, key=lambda pair: (-len(pair[0].agents), pair[0].agents))  # not by result
        right = np.array([right[self.keyed] for _, right in larger_first])
        fold, result = folds(right.shape[1]), np.zeros(len(self.keyed), bool)
        chosen = np.array([right[:, fold != n].sum(1).argmax() for n in range(FOLDS)])
        result[self.keyed] = right[chosen[fold], np.arange(len(fold))]
        return result

    @cached_property
    def by_size(self) -> dict[int, dict[str, float]]:
        sizes: dict[int, list[SubPanel]] = {}
        for panel, _ in sorted(self.sub_panels, key=lambda pair: len(pair[0].agents)):
            sizes.setdefault(len(panel.agents), []).append(panel)
        return {
            size: {
                "panels": len(panels),
                "rule": float(np.mean([panel.rule.accuracy or 0 for panel in panels])),
                "vote": float(np.mean([panel.vote.accuracy or 0 for panel in panels])),
            }
            for size, panels in sizes.items()
        }

    @cached_property
    def judges(self) -> dict[str, dict[str, Any]]:
        """Leniency and self-preference are against what the other judges gave the same chains."""
        if self.partial:
            return {}
        scores, right, found = self.between.stated, self.matrix.right()[self.keyed], {}
        for n, name in enumerate(self.names):
            own, others = self.with_self.stated[:, n], mean(np.delete(scores, n, axis=1), 1)
            if not np.isnan(own).all():
                leniency = mean(scores[:, n] - others, (0, 1))
                found[name] = {
                    "scores": dict(zip(self.names, map(number, mean(own, 0)), strict=True)),
                    "mean": number(mean(scores[:, n], (0, 1))),
                    "leniency": number(leniency),
                    "auc": auc(scores[self.keyed, n], right),
                    "self_preference": number(mean(own[:, n] - others[:, n], 0) - np.nan_to_num(leniency)),
                }
        return found

    @cached_property
    def received(self) -> Floats:
        return np.full(len(self.names), np.nan) if self.partial else mean(self.between.stated, (0, 1))

    @cached_property
    def score_against_accuracy(self) -> float | None:
        return correlation(self.received, self.matrix.right().sum(0).astype(float))

    @cached_property
    def person(self) -> dict[str, dict[str, Any]]:
        """Each judge against the scores that a person gave."""
        own = np.array([[t.marks.scores.get(name, np.nan) for name in self.names] for t in self.traces], float)
        found = {}
        for n, name in enumerate(self.names if len(own) else []):
            judged = self.between.stated[:, n]
            gaps = np.abs(judged - own)
            if both := int((~np.isnan(gaps)).sum()):
                found[name] = {
                    "chains": both,
                    "within_one": float((gaps <= 1).sum() / both),
                    "mean_gap": number(mean(gaps, (0, 1))),
                    "correlation": correlation(judged.ravel(), own.ravel()),
                }
        return found

    @cached_property
    def coverage(self) -> dict[float, Bools]:
        """For each share, the keyed questions on which the held-out fitted rule is surest."""
        if self.chances is None:
            return {}
        sureness = np.full(len(self.keyed), -1.0)
        sureness[self.keyed] = self.chances.max(1).round(9)
        return {share: sureness >= np.quantile(sureness[self.keyed], 1 - share) for share in COVERAGES}

    @cached_property
    def topics(self) -> dict[str, Bools]:
        topics = np.array([trace.question.topic or "" for trace in self.traces], object)
        return {topic or "(none)": topics == topic for topic in sorted(set(topics))} if any(topics) else {}

    @cached_property
    def cost(self) -> dict[str, dict[str, float]]:
        cost = {
            name: {"chains": 0, "reviews": 0, "reused": 0, "prompt_tokens": 0, "tokens": 0, "seconds": 0.0}
            for name in self.names
        }
        for trace in self.traces:
            done: list[tuple[str, str, Chain | Review]] = [(c.agent, "chains", c) for c in trace.chains.values()]
            done += [(r.judge, "reviews", r) for r in trace.reviews.values()]
            for name, kind, work in done:
                own = cost[name]
                own[kind] += 1
                own["reused"] += work.reused
                own["prompt_tokens"] += work.prompt_tokens or 0
                own["tokens"] += work.tokens or 0
                own["seconds"] += work.seconds or 0
        return cost

    def agent_facts(self, name: str) -> dict[str, Any]:
        n = self.names.index(name)
        return {
            "unanswered": int((self.matrix.answers[:, n] == NONE).sum()),
            "cut_off": int(self.cut_off[:, n].sum()),
            "wins": int((self.winners[self.rule] == n).sum()),
            "received": number(self.received[n]),
        }

    def as_json(self) -> dict[str, Any]:
        right, held_out = self.right(self.rule), self.held_out_panel
        data = {
            "run": self.run.id,
            "source": self.run.source,
            "rule": self.rule,
            "questions": len(self.traces),
            "keyed": int(self.keyed.sum()),
            "unfinished": self.unfinished,
            "partial": self.partial,
            "missing_reviews": self.missing_reviews,
            "oracle": self.figure(self.oracle),
            "rules": {rule: self.figure(self.right(rule)) for rule in self.winners},
            "agents": {
                name: asdict(self.figure(right)) | self.agent_facts(name) for name, right in self.agents.items()
            },
            "counts": {name: int(rows.sum()) for name, rows in self.counts.items()},
            "best_agent": self.best_agent if self.keyed.any() else None,
            "tests": self.tests,
            "sub_panels": [panel for panel, _ in self.sub_panels],
            "best_sub_panel_cross_validated": None if held_out is None else self.figure(held_out),
            "by_size": self.by_size,
            "judges": self.judges,
            "score_against_accuracy": self.score_against_accuracy,
            "person": self.person,
            "coverage": [self.figure(self.right("fitted"), rows) for rows in self.coverage.values()],
            "topics": {topic: self.figure(right, rows) for topic, rows in self.topics.items()},
            "cost": self.cost,
        }
        return dict(plain(data))


def plain(data: Any) -> Any:
    """As JSON can hold it."""
    if is_dataclass(data) and not isinstance(data, type):
        return asdict(data)
    if isinstance(data, dict):
        return {key: plain(value) for key, value in data.items()}
    return list(map(plain, data)) if isinstance(data, list) else data
