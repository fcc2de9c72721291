"""Showing any text, and common figures, to a person."""

import re
from datetime import datetime

from peertui.models.errors import PeertuiError

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Control characters become their pictures, so that no text can command a terminal."""
    return _CONTROL.sub(lambda m: chr(0x2400 + ord(m[0])) if m[0] < " " else "\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 200) -> str:
    line = re.sub(r"[\n\t\u2028\u2029]\s*", " ", printable(text[: width * 4]).strip())
    return line if len(line) <= width else line[: width - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float) -> str:
    return f"{round(value, 2):g}"


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    return f"{seconds:.0f} s" if seconds < 90 else f"{minutes} min" if minutes < 90 else f"{minutes / 60:.1f} h"


def local_time(iso: str) -> str:
    try:
        return datetime.fromisoformat(iso).astimezone().strftime("%Y-%m-%d %H:%M")
    except ValueError:  # an imported run may say anything
        return one_line(iso, 16)


def explain(error: PeertuiError | OSError) -> str:
    if isinstance(error, PeertuiError):
        return str(error)
    return (
        f"Cannot use {error.filename or 'a file'}: {error.strerror or error.args[0]}. "
        "Check the path, its permissions and the disk's free space, then try again."
    )
