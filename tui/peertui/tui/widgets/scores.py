"""The score matrix: a heat map whose rows are judges."""

from collections.abc import Callable

from rich.text import Text
from textual.binding import Binding
from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from peertui.tui import render

CELL = 6


class Scores(ScrollView, can_focus=True):
    ALLOW_MAXIMIZE = True
    BINDINGS = [
        Binding("up", "move(-1, 0)", "judge above", show=False),
        Binding("down", "move(1, 0)", "judge below", show=False),
        Binding("left", "move(0, -1)", "previous chain", show=False, tooltip="up and down choose the judge"),
        Binding("right", "move(0, 1)", "next chain", show=False, tooltip="up and down choose the judge"),
    ]

    class Moved(Message):
        """A person chose another cell."""

    def __init__(self) -> None:
        super().__init__()
        self.border_title = "Scores (rows judge)"
        self.judge = self.agent = 0
        self.own = False  # whether a judge's own chain has a cell to stop on
        self._names: list[str] = []
        self._cell: Callable[[int, int, bool], Text] = lambda judge, agent, selected: Text()

    def show(self, names: list[str], cell: Callable[[int, int, bool], Text]) -> None:
        if len(names) != len(self._names):
            self.styles.height = len(names) + 3
        self._names, self._cell = names, cell
        self.virtual_size = Size(3 + CELL * len(names), len(names) + 1)
        self.refresh()

    def select(self, judge: int, agent: int, step: int = 1) -> None:
        size = max(len(self._names), 1)
        self.agent = agent % size
        self.judge = (judge + step * (judge % size == self.agent and not self.own)) % size
        self.scroll_to_region(Region(self._margin + CELL * self.agent, self.judge + 1, CELL, 1), animate=False)

    def action_move(self, judges: int, agents: int) -> None:
        self.select(self.judge + judges, self.agent + agents, judges or 1)
        self.post_message(self.Moved())

    def on_click(self, click: Click) -> None:
        if (offset := click.get_content_offset(self)) is not None:
            x, y = offset + self.scroll_offset
            if y <= len(self._names) and 0 <= (agent := (x - self._margin) // CELL) < len(self._names):
                self.select(y - 1 if y else self.judge, agent)
                self.post_message(self.Moved())

    @property
    def _margin(self) -> int:
        return max(min(self.size.width - CELL * len(self._names), 4 + max(map(len, self._names), default=0)), 3)

    def render_line(self, y: int) -> Strip:
        judge, agents = y + self.scroll_offset.y - 1, range(len(self._names))
        if judge < 0:
            cells = [Text(f"{n + 1:^{CELL}}", "bold" if n == self.agent else "dim") for n in agents]
            text = Text.assemble(" " * self._margin, *cells)
        elif judge < len(self._names):
            cells = [self._cell(judge, agent, (judge, agent) == (self.judge, self.agent)) for agent in agents]
            text = Text.assemble(
                (
                    f"{judge + 1:<2}{render.name(self._names[judge], self._margin - 3)} ",
                    "bold" if judge == self.judge else "",
                ),
                *cells,
            )
        else:
            text = Text()
        strip = Strip(text.render(self.app.console)).apply_style(self.rich_style)
        return strip.crop_extend(self.scroll_offset.x, self.scroll_offset.x + self.size.width, self.rich_style)
