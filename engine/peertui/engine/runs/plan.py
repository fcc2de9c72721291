"""What is missing, and in what order to do it. Resuming, completing and reusing are all this one question."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto

from peertui.engine.method.decisive import needed
from peertui.engine.method.verdicts import missing_reviews
from peertui.engine.runs.jobs import Job, Judge, Solve
from peertui.models.records import Run, Status, Trace
from peertui.models.settings import Agent


class Work(Flag):
    CHAINS = auto()
    DECIDING_SCORES = auto()
    SCORES = auto()
    REASONS = auto()


@dataclass(frozen=True)
class Plan:
    run: Run
    lone: bool  # one question, with someone waiting for it
    resident: bool  # changing model costs nothing

    def turns(self) -> list[tuple[Agent, Work]]:
        """Up the panel and back down: 2N-1 loads. Reviews of earlier chains ride in an agent's own solving batch."""
        settings, reviews = self.run.settings, Work.SCORES | Work.REASONS
        if settings.review == "decisive":
            passes = [Work.CHAINS, Work.DECIDING_SCORES]
        elif self.lone and self.resident:  # the verdict first
            passes = [Work.CHAINS, Work.DECIDING_SCORES, Work.SCORES, Work.REASONS]
        else:
            passes = [Work.CHAINS if settings.side_by_side else Work.CHAINS | reviews, reviews]
        return [(agent, work) for work in passes for agent in settings.agents[:: 1 if Work.CHAINS in work else -1]]

    def jobs(self, traces: Sequence[Trace], agent: Agent, work: Work) -> list[Job]:
        """What this agent can do now; chains first, as they take longest. Ask again until there is nothing."""
        settings = self.run.settings
        again = self.lone and self.resident and settings.review == "full"
        solving = [trace for trace in traces if Work.CHAINS in work and agent.name in self._unsolved(trace)]
        return [
            *(Solve.plan(trace, agent, settings, stream=self.lone) for trace in solving),
            *(
                Judge.plan(trace, agent, of, settings, Work.REASONS in work, again)
                for trace in traces
                for of in self.to_review(trace, agent.name, work)
            ),
        ]

    def status(self, trace: Trace) -> Status:
        decisive, missing = self.run.settings.review == "decisive", missing_reviews(trace, self.run)
        if self._unsolved(trace):
            return "pending"
        if not missing and not self._unreasoned(trace):
            return "failed" if trace.failures else "done"
        if (decisive or self.lone) and not needed(trace, missing, self.run.settings):
            return "failed" if trace.failures and decisive else "decided"
        return "pending"

    def to_review(self, trace: Trace, judge: str, work: Work) -> list[str]:
        missing = missing_reviews(trace, self.run)
        if Work.DECIDING_SCORES in work:  # one at a time, since each score may settle the question
            worth = needed(trace, missing, self.run.settings) if trace.status == "pending" else []
            return [of for by, of in worth if by == judge][:1]
        cells = (missing if Work.SCORES in work else []) + (self._unreasoned(trace) if Work.REASONS in work else [])
        return [of for by, of in cells if by == judge]

    def _unsolved(self, trace: Trace) -> set[str]:
        failed = {failure.by for failure in trace.failures if failure.of is None}
        return set(self.run.settings.names) - trace.chains.keys() - failed

    def _unreasoned(self, trace: Trace) -> list[tuple[str, str]]:
        failed = {(failure.by, failure.of) for failure in trace.failures}
        return [cell for cell, review in trace.reviews.items() if review.reason is None and cell not in failed]
