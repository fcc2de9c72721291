"""A list of stored questions, which opens their traces."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from peertui.engine.method import wording
from peertui.engine.text import one_line
from peertui.models import listing
from peertui.tui import render
from peertui.tui.screens.trace import TraceScreen
from peertui.tui.widgets.rows import Rows

if TYPE_CHECKING:
    from peertui.tui.app import PeerTui

_COLOURS = {"✔": "green", "✘": "red"}


class QuestionList(Rows):
    app: "PeerTui"

    def __init__(self) -> None:
        super().__init__("questions")
        self.ids: Sequence[int] = []
        self._words = ""

    def show_questions(self, ids: Sequence[int], words: str = "", empty: str = "", stay: bool = False) -> None:
        """With `stay`, the cursor keeps to its question, if that is still listed."""
        current = self.ids[self.cursor] if stay and self.ids else None
        place = ids.index(current) if current in ids else self.cursor if stay else 0
        self.ids, self._words = ids, words.strip()
        self.show(
            len(ids), self._rows, 2 if self._words else 1, empty, None if stay and place == self.cursor else place
        )

    def action_choose(self) -> None:
        if self.ids:
            screen = TraceScreen(self.ids, self.cursor, self._words)
            self.app.push_screen(screen, lambda _: self.move_to(screen.place))

    def _rows(self, start: int, stop: int) -> list[list[Text]]:
        rows = []
        for line in listing.lines(self.app.store, self.ids[start:stop], self._words):
            mark = "?" if self.app.blind else wording.outcome(line.status, line.flags)
            answer = "" if self.app.blind else one_line(line.answer or "", 5)
            head = Text.assemble(
                (mark, _COLOURS.get(mark, "dim")),
                ("★" if line.starred else " ", "dark_orange3"),
                (f" {answer:5} ", "bold"),
            )
            rows.append(
                [
                    head + Text(one_line(line.text, 300)),
                    Text.assemble((f"  run {line.run}  ", "dim"), render.snippet(line.snippet)),
                ]
            )
        return rows
