"""Which option a key means. One key may be read several ways, so a bank's keys are read together."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from peertui.models.errors import PeertuiError

Style = Literal["label", "text", "0", "1"]

_LABEL = re.compile(
    r"(?:(?:option|choice|answer|opción)[\s_:]*)?[(\[]?(\w|\d\d)(?:[)\].:]|\s+[-–]|$)\s*(.*)", re.I | re.S
)
_SYNONYMS = {"y": "yes", "n": "no", "t": "true", "f": "false"}


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")


def _is_comment(text: str, options: dict[str, str]) -> bool:
    """As in "B. It binds heparin", and not another option's text or label."""
    return len(text.split()) > 2 and text[0].isalpha() and text not in map(_plain, options.values())


def readings(key: str, options: dict[str, str], own_labels: Sequence[str] = ()) -> dict[Style, str]:
    """The option that the key names under each style that fits it."""
    read: dict[Style, str] = {}
    labels, key = list(options), re.sub(r"^(\d+)[.,]0+$", r"\1", key) if key not in options.values() else key
    same = [label for label in labels if options[label] == key] or [
        label for label in labels if _plain(options[label]) in (_plain(key), _SYNONYMS.get(key.lower()))
    ]
    if len(same) == 1:
        read["text"] = same[0]
    if found := _LABEL.fullmatch(key):
        names = dict(zip(map(str.upper, own_labels), labels, strict=False)) | {label: label for label in labels}
        label, rest = names.get(found[1].upper()), _plain(found[2])
        if label and (rest in ("", _plain(options[label])) or (not same and _is_comment(rest, options))):
            read["label"] = label
        if found[1].isdecimal() and not rest:
            bases: tuple[Style, ...] = ("0", "1")
            read |= {base: labels[n] for base in bases if 0 <= (n := int(found[1]) - int(base)) < len(labels)}
    return read


def settle(all_readings: Sequence[dict[Style, str]], base: Style | None) -> list[str | None]:
    """Each key's option under the style that explains most of the bank; None for a key that names no option."""
    support = Counter(style for read in all_readings for style in read if base is None or style in (base, "label"))
    if base in ("0", "1"):
        support[base] = len(all_readings) + 1
    best = [style for style, rows in support.items() if rows == max(support.values())]
    numeric = [style for style in ("0", "1") if support[style] > support["1" if style == "0" else "0"]]

    def choose(read: dict[Style, str]) -> str | None:
        for styles in (["label"] if "label" in best else [], best, ["label"], ["text"], numeric or ["0", "1"]):
            if len(named := {option for style, option in read.items() if style in styles}) > 1:
                text = ", or they may be the options' own text" if "text" in read else ""
                raise PeertuiError(
                    f"its keys are numbers, which may count the options from 0 or from 1{text}. "
                    f"Say which with --key-base 0 or --key-base 1{text and ' or --key-base text'}"
                )
            if named:
                return named.pop()
        return None

    return [choose(read) for read in all_readings]
