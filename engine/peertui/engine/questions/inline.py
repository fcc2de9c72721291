"""Taking a question's text apart: its stem, its options, and any key, which must be kept from the models."""

import re
from dataclasses import dataclass, field
from string import ascii_uppercase

from peertui.models.errors import PeertuiError

OPTION_LINE = re.compile(
    r"""^[ \t]* (?:[-*•+✓][ \t]*)? (?:\*\*)? [(\[（]? ([A-Za-z])
    (?: [)\]）、．] | [.:](?=[\s*]) | (?<=[A-Z])[.:](?!\w\.\s) | [ \t]+[-–](?=\s) | \t ) (?:\*\*)? [ \t]*""",
    re.M | re.X,
)
_NUMBER_LINE = re.compile(r"^[ \t]*\(?(\d{1,2})[.)][ \t]+", re.M)
_APART = r"(?<=[\s?？:])"
_BRACKETED = re.compile(rf"{_APART}[(\[（]([A-Za-z])[)\]）]\s*")
_CLOSED = re.compile(rf"{_APART}([A-Za-z])[)）、．]\s*")
_DOTTED = re.compile(rf"{_APART}(?!(?<=\b[A-J]\. )[A-Z]\. [a-z])([A-Za-z])[.:]\s+")  # not the E of "A. E. coli"

_KEY_NAME = r"""[*_(\[【]* (?: (?:the\ )? (?:correct|right|best) (?:\ (?:answer|option|choice))?
    | (?:the\ )?answer(?:\ key)? | ans | key | solution | soluci[oó]n
    | respuesta(?:\ correcta)? | (?:正确|参考)?答案 ) [*_]*"""
_KEY_MARK = r"(?: [ \t]*[:=：】] | [ \t]+is\b:? | \. | [ \t]+[-–] )"
_LONE_LABEL = r"[*_ \t]* \(?[A-Ja-j]\)? [.*)\] \t]* $"
KEY_LINE = re.compile(
    rf"""(?: ^[ \t]* {_KEY_NAME} {_KEY_MARK} | (?:^|(?<=\s)) {_KEY_NAME} {_KEY_MARK} (?={_LONE_LABEL})
    | ^[ \t]* {_KEY_NAME} [ \t] (?={_LONE_LABEL}) ) [*_\s]* (.*)""",
    re.I | re.M | re.X,
)
NOTE_LINE = re.compile(
    r"^[ \t*_【]*(?:explanation|rationale|feedback|reference|source|topic|explicación|解析)s?[*_]*[ \t]*[:：】]",
    re.I | re.M,
)
_KEY_IN_BLANK = re.compile(r"(?<=[\u3400-\u9fff])[(（]\s*([A-J])\s*[)）](?=[。？]?$)")
_EXPLAINS = re.compile(r"\bis (?:the )?(?:correct|right|best)\b|\bbecause\b|\banswer is\b", re.I)
_TICK = re.compile(r"^[*✓✔✅](?![*\s])|\s*(?:(?<!\*)\*{1,2}|[✓✔✅]\ufe0f?|[(\[]correct(?: answer)?[)\]])$", re.I)
_MARKED_LABEL = re.compile(r"\s*[*+✓]")


@dataclass
class Parts:
    stem: str
    options: list[str] = field(default_factory=list)
    key: str = ""
    labels: list[str] = field(default_factory=list)  # as they were typed


def split(text: str) -> Parts:
    """The options are the last run of labels A, B, C…, or after a question mark 1, 2, 3…"""
    cuts = sorted({found.start() for pattern in (KEY_LINE, NOTE_LINE) for found in pattern.finditer(text)})[:8]
    for pattern in (OPTION_LINE, _BRACKETED, _CLOSED, _DOTTED, _NUMBER_LINE):
        for cut in [*cuts, len(text)]:
            if marks := _run_of_labels(pattern, text[:cut]):
                return _parts(text[:cut], marks, _key(KEY_LINE.search(text, cut)))
    line = KEY_LINE.search(text, 1)
    return Parts(text[: line.start()].strip(), key=_key(line)) if line else Parts(text)


def untick(options: list[str]) -> tuple[list[str], str]:
    """Where just one option is starred or ticked: the options without the mark, and its letter."""
    ticked = [n for n, option in enumerate(options[:26]) if _TICK.search(option) and _TICK.sub("", option)]
    if len(ticked) != 1:
        return options, ""
    bare = _TICK.sub("", options[ticked[0]]).removeprefix("**")
    return [bare if n in ticked else option for n, option in enumerate(options)], ascii_uppercase[ticked[0]]


def _key(line: re.Match[str] | None) -> str:
    return line[1].strip(" *_") if line else ""


def _parts(text: str, marks: list[re.Match[str]], key: str) -> Parts:
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    options = [text[mark.end() : end].strip() for mark, end in zip(marks, ends, strict=True)]
    options[-1], _, after = options[-1].partition("\n\n")
    if (stray := OPTION_LINE.search(options[-1], 1)) and stray[1].isupper() == marks[0][1].isupper():
        raise PeertuiError(f"option {stray[1]} follows option {marks[-1][1]}; letter them in order")
    options, ticked = untick([" ".join(option.split()).rstrip(",;") for option in options])
    starred = [mark[1] for mark in marks if _MARKED_LABEL.match(mark[0])]
    stem = re.sub(r"(?i)\s(?:options|choices):\s*$", "", text[: marks[0].start()]).strip()
    for pattern in (KEY_LINE, _KEY_IN_BLANK):
        if (early := pattern.search(stem, 1)) and len(_key(early).strip("().")) == 1:
            stem, key = stem[: early.start()] + stem[early.end() :], key or _key(early)
    stem = stem if _EXPLAINS.search(after) else f"{stem}\n\n{after}"
    key = key or ticked or (starred[0] if len(starred) == 1 else "")
    return Parts(stem.strip(), options, key, [mark[1] for mark in marks])


def _run_of_labels(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Read from the end, so that the first B of "A. Hepatitis B. B. …" is not taken for a label."""
    marks = [mark for mark in pattern.finditer(text) if text[mark.end() : mark.end() + 20].strip()]
    places = [int(mark[1]) - 1 if mark[1].isdigit() else ascii_uppercase.index(mark[1].upper()) for mark in marks]
    best: list[re.Match[str]] = []
    for last in sorted(set(places) - {0}):
        run: list[re.Match[str]] = []
        for mark, place in zip(reversed(marks), reversed(places), strict=True):
            fits = not run or (mark[1].isupper() == run[0][1].isupper() and mark.end() < run[0].start())
            if fits and place == last - len(run):
                run.insert(0, mark)
        if len(run) == last + 1 and (not best or run[-1].start() > best[-1].start()):
            best = run
    return best if best and _are_options(pattern, text, best) else []


def _are_options(pattern: re.Pattern[str], text: str, run: list[re.Match[str]]) -> bool:
    stem = text[: run[0].start()]
    if not stem.strip():
        return False
    if pattern is _NUMBER_LINE:
        return "?" in stem[-20:]
    if pattern is OPTION_LINE:  # unless they go on, several to a line
        return not re.search(rf"\s\(?{chr(ord(run[0][1]) + len(run))}[.)]\s", text[run[0].end() :].split("\n\n")[0])
    unmistakable = run[0][1] == "A" and (pattern is not _DOTTED or len(run) > 3)
    return unmistakable or stem.rstrip(" ").endswith(("?", "？", ":", "：", ".", "。", "\n"))
