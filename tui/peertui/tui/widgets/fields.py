"""Text fields that keep pasted control characters away from the terminal."""

from textual.events import Paste
from textual.widgets import Input, TextArea

from peertui.engine.text import printable


def _clean(paste: Paste) -> None:
    paste.text = printable(paste.text.replace("\r\n", "\n").replace("\r", "\n"))


class Line(Input):
    def on_paste(self, paste: Paste) -> None:
        _clean(paste)


class Lines(TextArea):
    """Enter only ever starts a new line, so a paste is never sent half-way, however the terminal delivers it."""

    def on_paste(self, paste: Paste) -> None:
        _clean(paste)
