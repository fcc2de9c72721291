"""What a run tells whoever is watching."""

from dataclasses import dataclass

from peertui.engine.inference.requests import Notice
from peertui.engine.text import duration
from peertui.models.records import Trace, Verdict

__all__ = ["Changed", "Event", "Notice", "Progress", "Wrote"]


@dataclass(frozen=True, slots=True)
class Progress:
    """Counts cover the whole run, with what was done before a resume."""

    total: int
    finished: int
    keyed: int
    correct: int
    stage: str = "starting"
    agent: str = ""
    device: str = ""
    tokens_a_second: float = 0
    share: float = 0  # of the run's work
    seconds_left: float | None = None

    def describe(self) -> list[str]:
        many = self.total > 1
        facts = [
            many and f"{self.finished:,}/{self.total:,}",
            f"{self.agent} {self.stage}".strip(),
            self.device,
            self.tokens_a_second and f"{self.tokens_a_second:.0f} tok/s",
            many and self.seconds_left and f"{duration(self.seconds_left)} left",
            many and self.keyed and f"{self.correct / self.keyed:.0%} right",
        ]
        return [fact for fact in facts if fact]


@dataclass(frozen=True, slots=True)
class Wrote:
    """A chain so far. Sent only in a run of one question."""

    agent: str
    thinking: str
    text: str


@dataclass(frozen=True, slots=True)
class Changed:
    """A trace gained a chain, a review or a failure, all stored by now. It has a verdict once that is certain."""

    trace: Trace
    verdict: Verdict | None


Event = Progress | Wrote | Changed | Notice
