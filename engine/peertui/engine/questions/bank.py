"""A file's rows as questions. Only the stem, the context and the options can ever reach a prompt."""

import ast
import hashlib
import itertools
import json
import random
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from peertui.engine import limits
from peertui.engine.questions import columns, files, inline, keys, typed
from peertui.engine.questions.grid import DATE, Row
from peertui.engine.text import count, one_line
from peertui.models.errors import PeertuiError
from peertui.models.records import YES_NO_MAYBE, Question

_OPTION_TEXT = ("atext", "text", "value", "option", "answer", "content")
_OPTION_LABEL = ("aid", "label", "key", "letter", "id")
_NO_IMAGE = {"", "no", "n", "none", "false", "0", "-", "n/a", "na", "[]"}
_MERE_NUMBER = re.compile(r"(?:q|question|item)?\W*\d+\W*", re.I)
_NO_KEY = {"", "-1", "?"}


@dataclass
class Bank:
    source: str
    questions: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # how the file was read

    def describe(self) -> str:
        keyed = sum(question.gold is not None for question in self.questions)
        kinds = Counter(
            "yes/no/maybe" if q.options == YES_NO_MAYBE else "multiple choice" if q.options else "open"
            for q in self.questions
        )
        mix = ", ".join(f"{number:,} {kind}" for kind, number in kinds.items())
        return f"{count(len(self.questions), 'question')} ({mix}); {keyed:,} with a key."

    def select(self, limit: int | None = None, sample: int | None = None, seed: int = 0) -> "Bank":
        chosen = range(len(self.questions))
        places = sorted(random.Random(seed).sample(chosen, min(sample, len(chosen)))) if sample else chosen
        return replace(self, questions=[self.questions[place] for place in places[:limit]])


def read(path: Path, key_base: keys.Style | None = None, chosen: Mapping[str, str] | None = None) -> Bank:
    """`chosen` names the column for a role where its header is an unusual one."""
    try:
        return _read(path, key_base, chosen or {})
    except PeertuiError as error:
        raise PeertuiError(f"Cannot read {path}: {str(error).rstrip('.')}.") from error


def _read(path: Path, key_base: keys.Style | None, chosen: Mapping[str, str]) -> Bank:
    bank, problems, pictured = Bank(str(path.absolute())), [], 0
    drafts: list[tuple[int, str, Question, str, list[str]]] = []
    rows = list(itertools.islice(files.rows(path, chosen, bank.notes), limits.QUESTIONS + 1))
    files.check_count(len(rows))
    for number, row in enumerate(rows, 1):
        layout = columns.layout(row.fields, chosen)
        if number == 1:
            if unknown := [name for role, name in chosen.items() if not layout.roles[role]]:
                raise PeertuiError(f"it has no column {unknown[0]!r}. It has: {', '.join(row.fields)}")
            bank.notes.append(f"Read {layout.describe(row.fields)}.")
        try:
            if any(_text(row.fields[name]).lower() not in _NO_IMAGE for name in layout.roles["image"]):
                pictured += 1
            else:
                drafts.append((number, row.place, *_draft(row, layout, str(number))))
        except PeertuiError as error:
            problems.append((number, f"{row.place}: {error}"))

    golds = keys.settle([keys.readings(key, q.options, labels) for _, _, q, key, labels in drafts], key_base)
    repeated = Counter(draft[2].id for draft in drafts)
    for (number, place, question, key, _), gold in zip(drafts, golds, strict=True):
        if key and question.options and gold is None:
            problems.append(
                (
                    number,
                    f"{place}: the key {one_line(key, 60)!r} is not one of its options ({', '.join(question.options)})",
                )
            )
        name = question.id if repeated[question.id] == 1 else f"{question.id}-{number}"
        bank.questions.append(replace(question, id=name, gold=gold if question.options else key or None))
    if problems:
        listed = "".join(f"\n  {problem}" for _, problem in sorted(problems))
        raise PeertuiError(f"{count(len(problems), 'bad row')}.{listed}\nMend or remove them, and run it again")
    if not bank.questions:
        raise PeertuiError(
            "all its questions need an image"
            if pictured
            else "it holds no questions. See docs/banks.md for the layouts"
        )
    bank.notes += [f"Skipped {count(pictured, 'question')} needing an image."] if pictured else []
    return bank


def _draft(row: Row, layout: columns.Layout, number: str) -> tuple[Question, str, list[str]]:
    """A question with its key as written, and its options' labels as written."""
    fields = row.fields

    def values(role: str) -> list[str]:
        return [text for name in layout.roles[role] if (text := _text(fields[name]))]

    if row.problem or not values("question"):
        unnamed = f"no field is called question; name it with --column question=NAME, from: {', '.join(fields)}"
        raise PeertuiError(row.problem or ("the question is empty" if layout.roles["question"] else unnamed))
    stems = [stem for stem in dict.fromkeys(values("question")) if not _MERE_NUMBER.fullmatch(stem)] or values(
        "question"
    )
    text, context = "\n\n".join(stems), _context([fields[name] for name in layout.roles["context"]], fields)
    typed.check_length(text, context)
    written = [key for key in values("key") if key not in _NO_KEY]
    key = next((key for key in written if not key.isdecimal()), written[0] if written else "")
    labels, options, marked = _options(fields, layout)
    if layout.distractors and not options:  # the key is a cell of its own, so its place must not give it away
        wrong = (value if isinstance(value, list) else [value] for value in map(fields.get, layout.distractors))
        options = [key, *filter(None, map(_text, itertools.chain(*wrong)))]
        options.sort(key=lambda option: hashlib.sha256(ascii((text, option)).encode()).digest())
        key = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[options.index(key) % 26]
    if not options:
        parts = inline.split(text)
        text, labels, options, marked = parts.stem, parts.labels, parts.options, parts.key
    key = key or marked
    if any(cell.startswith(DATE) for cell in (key, *options)):
        raise PeertuiError(
            "the spreadsheet turned an option or the key into a date; format that cell as text and retype it"
        )
    typed.check_length(text, context, *options)
    choices = typed.lettered(options) or _implied_options(text, context, key, bool(layout.options))
    exam = _text(fields.get("name")) + "-" if "qid" in fields and fields.get("name") else ""
    name = exam + next(iter(values("id")), number)
    own = {
        column: _text(value).removeprefix(DATE)
        for column, value in fields.items()
        if not isinstance(value, list | dict | bytes)
    }
    topic = next(iter(values("topic")), "").removeprefix(DATE) or None
    question = Question(text, choices, context or None, None, name.removeprefix(DATE), topic, own)
    try:
        json.dumps([text, context, options, own], ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        raise PeertuiError("it holds half of a character (a lone surrogate escape)") from error
    return question, key, labels


def _implied_options(text: str, context: str, key: str, expected: bool) -> dict[str, str]:
    if key.lower().rstrip(".") in YES_NO_MAYBE or (not key and typed.asks_yes_or_no(text, context)):
        return dict(YES_NO_MAYBE)
    if key.lower() in ("true", "false"):
        return {"A": "True", "B": "False"}
    if re.fullmatch(r"\(?[A-Ja-j]\)?", key) or (expected and key.isdecimal()):
        raise PeertuiError(f"its key is {key!r}, but it has no options; name their columns A, B, C…")
    return {}


def _options(fields: dict[str, Any], layout: columns.Layout) -> tuple[list[str], list[str], str]:
    """(their own labels, their texts, the letter of one that is marked correct)"""
    given: Any = {label: fields[name] for label, name in layout.options.items()}
    given = given or next((fields[name] for name in layout.roles["options"] if fields[name]), {})
    if isinstance(given, str):
        given = _unpacked(given)
    if isinstance(given, dict) and isinstance(given.get("text"), list):
        given = dict(zip(given.get("label") or range(1, 99), given["text"], strict=False))
    marked = ""
    if isinstance(given, list) and all(isinstance(one, dict) for one in given):
        ticks = [
            n
            for n, one in enumerate(given)
            if any(one.get(name) is True for name in ("correct", "is_correct", "isCorrect"))
        ]
        marked = ", ".join(chr(ord("A") + n) for n in ticks)
        labels = [_text(next((one[name] for name in _OPTION_LABEL if name in one), None)) for one in given]
        texts = [_text(next((one[name] for name in _OPTION_TEXT if name in one), None)) for one in given]
    elif isinstance(given, dict):
        pairs = (
            sorted(given.items(), key=lambda pair: (len(str(pair[0])), str(pair[0])))
            if all(len(str(k)) < 3 for k in given)
            else list(given.items())
        )
        labels, texts = [str(label) for label, _ in pairs], [_text(text) for _, text in pairs]
    elif isinstance(given, list):
        labels, texts = [], [_text(text) for text in given]
    else:
        raise PeertuiError("its options are neither a list nor labelled")
    while texts and not texts[-1]:
        texts.pop()
    texts, ticked = inline.untick(texts)
    prefixes = [re.match(rf"\(?{chr(ord('A') + n)}[.):]\s+(?=\S)", text, re.I) for n, text in enumerate(texts[:26])]
    if texts and all(prefixes):
        texts = [text[prefix.end() :] for text, prefix in zip(texts, prefixes, strict=False) if prefix]
    return labels, [] if [text.lower() for text in texts] == labels == list(YES_NO_MAYBE) else texts, marked or ticked


def _unpacked(cell: str) -> Any:
    """All the options in one cell: as a list that a program wrote, lettered, or between separators."""
    if cell.startswith(("[", "{")) and len(cell) < limits.QUESTION_CHARACTERS:
        try:  # NumPy prints a list without commas, which Python would read as one long string
            return ast.literal_eval(re.sub(r"""(?<=\S['"])\s+(?=['"])""", ", ", cell))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            pass
    return inline.split(f"?\n{cell}").options or cell.split(next((mark for mark in "\n|;" if mark in cell), "\n"))


def _context(given: Sequence[Any], fields: dict[str, Any]) -> str:
    value = next(filter(None, given), None)
    labels = fields.get("LABELS")
    if isinstance(value, dict):
        labels, value = value.get("labels"), value.get("contexts") or list(value.values())
    if not isinstance(value, list):
        return _text(value)
    headed = isinstance(labels, list) and len(labels) == len(value)
    return "\n".join(
        f"{labels[n]}: {_text(part)}" if headed and labels else _text(part) for n, part in enumerate(value)
    )


def _text(value: Any) -> str:
    if isinstance(value, str):
        return typed.tidy(value)
    if isinstance(value, list):
        return ", ".join(str(one)[:1000] for one in value)
    return "" if value is None or value != value else f"{value:.15g}" if isinstance(value, float) else str(value)
