"""A question typed or pasted as text: its stem, its options, and any key, which must be kept from the models."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Literal

from peertui.engine import limits
from peertui.engine.questions.keys import readings
from peertui.models.errors import PeertuiError
from peertui.models.records import YES_NO_MAYBE, Question

Kind = Literal["open", "yes-no"]

OPTION_LINE = re.compile(
    r"^[ \t]*(?:[-*•+✓][ \t]*)?(?:\*\*)?[(\[（]?([A-Za-z])(?:[)\]）、．]|[.:](?=[\s*]|[A-Z][a-z])|[ \t]+[-–](?=\s)|\t)(?:\*\*)?[ \t]*",
    re.M,
)
_NUMBER_LINE = re.compile(r"^[ \t]*\(?(\d{1,2})[.)][ \t]+", re.M)
_IN_LINE = (
    re.compile(r"(?:(?<=\s)|(?<=[?？:]))[(\[（]([A-Za-z])[)\]）]\s*"),
    re.compile(r"(?:(?<=\s)|(?<=[?？:]))([A-Za-z])[)）、．]\s*"),
    re.compile(r"(?:(?<=\s)|(?<=[?？:]))([A-Za-z])[.:]\s+"),
)
_KEY = r"[*_]*(?:(?:the )?correct(?: answer| option)?|answer(?: key)?|ans|key|respuesta(?: correcta)?|(?:正确)?答案)[*_]*(?:[ \t]*[:=：]|[ \t]+is\b:?|\.|[ \t]+[-–])[*_ \t]*"
KEY_LINE = re.compile(rf"(?:^[ \t]*|(?<=\s)(?={_KEY}\(?\w\)?\.?[ \t]*$)){_KEY}(.*)", re.I | re.M)
NOTE_LINE = re.compile(
    r"^[ \t*_]*(?:explanation|rationale|feedback|reference|source|topic|explicación|解析)s?[*_]*[ \t]*[:：]",
    re.I | re.M,
)
_TICKED = re.compile(r"^[ \t]*[*+✓](?![*\s])|\s(?:\*|✓|✔|[(\[]correct(?: answer)?[)\]])\s*$", re.I)
_ASKS_OPENLY = re.compile(
    r"(?:^|[.:]\s+)(?:what|which|who|why|how|when|where|explain|describe|list|summari[sz]e|name|give)\b[^.:]*\W*$", re.I
)


@dataclass
class Parts:
    stem: str
    options: list[str] = field(default_factory=list)
    key: str | None = None
    labels: list[str] = field(default_factory=list)  # as they were typed


def split(text: str) -> Parts:
    """The options are the last run of labels A, B, C…, or after a question mark 1, 2, 3…"""
    text = tidy(text)
    for pattern in (OPTION_LINE, *_IN_LINE, _NUMBER_LINE):
        for body, key in _without_key(text):
            if marks := _run_of_labels(pattern, body):
                ends = [mark.start() for mark in marks[1:]] + [len(body)]
                options, stem = (
                    [body[m.end() : end].strip() for m, end in zip(marks, ends, strict=True)],
                    body[: marks[0].start()],
                )
                options[-1], _, after = options[-1].partition("\n\n")
                ticked = [
                    m[1] for m, o in zip(marks, options, strict=True) if _TICKED.search(m[0]) or _TICKED.search(o)
                ]
                options = [" ".join(_TICKED.sub("", option).split()).rstrip(",;") for option in options]
                stem = re.sub(r"(?i)\s(?:options|choices):\s*$", "", stem).strip()
                return Parts(
                    f"{stem}\n\n{after}".strip(),
                    options,
                    key or (ticked[0] if len(ticked) == 1 else None),
                    [m[1] for m in marks],
                )
    return Parts(text)


def _without_key(text: str) -> list[tuple[str, str | None]]:
    """The text cut at each line that may give the key away, and then whole."""
    cuts = sorted({found.start() for pattern in (KEY_LINE, NOTE_LINE) for found in pattern.finditer(text)})[:8]
    return [(text[:cut], ((key := KEY_LINE.search(text, cut)) and key[1].strip(" *_")) or None) for cut in cuts] + [
        (text, None)
    ]


def _run_of_labels(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Read from the end, so that the B of "A. Hepatitis B. B. …" is not taken for a label."""
    marks = [mark for mark in pattern.finditer(text) if text[mark.end() : mark.end() + 20].strip()]
    places = [int(mark[1]) - 1 if mark[1].isdigit() else ascii_uppercase.index(mark[1].upper()) for mark in marks]
    best: list[re.Match[str]] = []
    for last in sorted(set(places) - {0}):
        run: list[re.Match[str]] = []
        for mark, place in zip(reversed(marks), reversed(places), strict=True):
            if place == last - len(run) and (
                not run or (mark[1].isupper() == run[0][1].isupper() and mark.end() < run[0].start())
            ):
                run.insert(0, mark)
        if len(run) == last + 1 and (not best or run[-1].start() > best[-1].start()):
            best = run
    stem = text[: best[0].start()] if best else ""
    if pattern is _NUMBER_LINE:
        return best if "?" in stem[-20:] else []
    plainly_labelled = pattern is OPTION_LINE or (
        best and best[0][1] == "A" and (pattern is not _IN_LINE[2] or len(best) > 3)
    )
    follows = stem.rstrip().endswith(("?", "？", ":", "：", ".", "。")) or stem.endswith("\n")
    if (
        pattern is OPTION_LINE
        and best
        and re.search(rf"\s\(?{chr(ord(best[0][1]) + len(best))}[.)]\s", text[best[0].end() :])
    ):
        return []  # several to a line
    return best if stem.strip() and (plainly_labelled or follows) else []


def tidy(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").strip("\ufeff\u200b").strip()


def lettered(options: Sequence[str]) -> dict[str, str]:
    if len(options) == 1 or len(options) > limits.OPTIONS:
        raise PeertuiError(f"a question takes 2 to {limits.OPTIONS} options, and this has {len(options)}")
    if not all(options):
        raise PeertuiError(f"option {ascii_uppercase[list(options).index('')]} is empty")
    return dict(zip(ascii_uppercase, options, strict=False))


def asks_yes_or_no(text: str, context: str | None) -> bool:
    return bool(context) and not _ASKS_OPENLY.search(text)


def check_length(*texts: str) -> None:
    if (length := sum(map(len, texts))) > limits.QUESTION_CHARACTERS:
        raise PeertuiError(f"the question has {length:,} characters, and the limit is {limits.QUESTION_CHARACTERS:,}")


def question(text: str, options: Sequence[str] = (), context: str | None = None, kind: Kind | None = None) -> Question:
    """With a context and no options, the answer is yes, no or maybe, unless the question asks what, why or how."""
    try:
        check_length(text, context or "", *options)
        text, context, *options = (
            tidy(part.encode(errors="replace").decode()) for part in (text, context or "", *options)
        )
        parts = Parts(text, options) if options or kind else split(text)
        if not parts.stem:
            raise PeertuiError("the question is empty")
        if kind and options:
            raise PeertuiError(f"a question of kind {kind} has no options")
        choices = lettered(parts.options)
    except PeertuiError as error:
        raise PeertuiError(f"Cannot ask that: {error}.") from error
    if not choices and (kind == "yes-no" or (not kind and asks_yes_or_no(text, context))):
        choices = YES_NO_MAYBE
    read = readings(parts.key or "", choices, parts.labels)
    return Question(parts.stem, dict(choices), context or None, read.get("label") or read.get("text"))
