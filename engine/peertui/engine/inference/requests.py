"""What a backend is asked, and what it reports."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from peertui.models.records import Finish
from peertui.models.settings import Sampling

GREEDY = Sampling(temperature=0)
OMITTED = "[… earlier reasoning omitted …] "
LEAST_QUOTED = 200  # characters that a shortened quotation must keep
# A frame is a model's chat template, rendered once around these two marks.
SYSTEM, USER = "\ue000system\ue000", "\ue000user\ue000"


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    shared: str  # opens the user's message; other requests open the same way, so it is decoded once
    parts: tuple[str, ...]  # the rest of it; every second part is a quotation, which may lose its start to fit

    def user(self, keep: int | None = None) -> str:
        """The user's message, with at most the last `keep` characters of each quotation."""
        return self.shared + "".join(
            OMITTED + part[len(part) - keep :] if number % 2 and keep is not None and len(part) > keep else part
            for number, part in enumerate(self.parts)
        )

    @property
    def longest_quotation(self) -> int:
        return max(map(len, self.parts[1::2]), default=0)


def fill(frame: str, system: str, user: str) -> str:
    head, _, tail = frame.partition(USER)
    return head.replace(SYSTEM, system) + user + tail.replace(SYSTEM, system)


def spaced(frame: str, cue: str) -> str:
    """After a frame that ends "Assistant:", a reply starts with a space."""
    return " " + cue if cue and frame.endswith(":") else cue


@dataclass(frozen=True, slots=True)
class Choice:
    """Write `cue` for the model, read its probability for each label, then write the likeliest and `then`."""

    cue: str
    labels: tuple[str, ...]
    then: str = ""


@dataclass(frozen=True, slots=True)
class Request:
    prompt: Prompt
    max_tokens: int
    sampling: Sampling = GREEDY
    seed: int = 0
    thinking_tokens: int = 0
    opening: Choice | None = None  # made before the text
    closing: Choice | None = None  # made after it...
    closed: Callable[[str], bool] | None = None  # ...unless this picklable test says that the text has made it
    hold: bool = False  # the whole prompt will be sent again
    stream: bool = False


@dataclass(frozen=True, slots=True)
class Reply:
    index: int
    text: str = ""
    thinking: str = ""
    finish: Finish = "stop"
    choice: int | None = None
    probabilities: list[float] | None = None  # of the choice's labels, where the backend can tell
    kept: int | None = None  # set if quotations were shortened
    tokens: int = 0
    prompt_tokens: int = 0
    seconds: float = 0


@dataclass(frozen=True, slots=True)
class Failed:
    index: int
    message: str


@dataclass(frozen=True, slots=True)
class Draft:
    """All that a streaming request has written so far."""

    index: int
    thinking: str
    text: str


@dataclass(frozen=True, slots=True)
class Pulse:
    tokens: int  # generated since the last pulse


@dataclass(frozen=True, slots=True)
class Ready:
    device: str  # what is really in use
    frames: list[str]  # for requests without an opening choice, and with one


@dataclass(frozen=True, slots=True)
class Notice:
    text: str


Report = Reply | Failed | Draft | Pulse | Ready | Notice


class Stopped(Exception):
    """The user stopped the work."""


class Backend(Protocol):
    def generate(self, requests: Sequence[Request]) -> Iterator[Report]:
        """A Ready, then a Reply or a Failed for each request. Raises PeertuiError if the model cannot work at all."""

    def close(self) -> None:
        """Free the model. From another thread, this makes `generate` raise Stopped."""
