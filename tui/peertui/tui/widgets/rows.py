"""A list that asks only for the rows in sight, so that fifty thousand open as quickly as ten."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.binding import Binding
from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from peertui.engine.text import explain, one_line
from peertui.models.errors import PeertuiError

PAGE = 32
Fetch = Callable[[int, int], Sequence[Sequence[Text]]]  # the lines of each row from start to stop


class Rows(ScrollView, can_focus=True):
    COMPONENT_CLASSES = {"rows--cursor"}
    BINDINGS = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "page(-1000000)", show=False),
        Binding("end", "page(1000000)", show=False),
        Binding("enter", "choose", "open", show=False),
    ]

    @dataclass
    class About(Message):
        rows: "Rows"

        @property
        def control(self) -> "Rows":
            return self.rows

    class Moved(About):
        """The cursor is on another row."""

    class Chosen(About):
        """Enter, or a double click."""

    def __init__(self, id: str, title: str = "") -> None:
        super().__init__(id=id)
        self.border_title = title
        self.length, self.cursor, self._height, self._empty = 0, 0, 1, ""
        self._fetch: Fetch = lambda start, stop: []
        self._pages: dict[int, Sequence[Sequence[Text]]] = {}

    def show(self, length: int, fetch: Fetch, height: int = 1, empty: str = "", cursor: int | None = None) -> None:
        """Without `cursor`, neither it nor the view moves."""
        self.length, self._fetch, self._height, self._empty, self._pages = length, fetch, height, empty, {}
        self.virtual_size = Size(0, length * height)
        self.cursor = max(min(self.cursor, length - 1), 0)
        if cursor is not None:
            self.move_to(cursor, quietly=True)
        self.refresh()

    def show_all(self, rows: Sequence[Sequence[Text]], empty: str = "", cursor: int | None = None) -> None:
        self.show(len(rows), lambda start, stop: rows[start:stop], len(rows[0]) if rows else 1, empty, cursor)

    def move_to(self, row: int, quietly: bool = False) -> None:
        before, self.cursor = self.cursor, max(min(row, self.length - 1), 0)
        self.scroll_to_region(Region(0, self.cursor * self._height, 1, self._height), animate=False, force=True)
        self.refresh()
        if self.cursor != before and not quietly:
            self.post_message(self.Moved(self))

    def action_move(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height // self._height, 1))

    def action_choose(self) -> None:
        if self.length:
            self.post_message(self.Chosen(self))

    def on_click(self, click: Click) -> None:
        offset = click.get_content_offset(self)
        if offset is not None and (row := (offset.y + self.scroll_offset.y) // self._height) < self.length:
            self.move_to(row)
            if click.chain > 1:
                self.action_choose()

    def render_line(self, y: int) -> Strip:
        (row, line), width = divmod(y + self.scroll_offset.y, self._height), self.scrollable_content_region.width
        style = self.get_component_rich_style("rows--cursor") if row == self.cursor and self.length else self.rich_style
        if not self.length:
            lines = Text(self._empty, "dim").wrap(self.app.console, max(width - 1, 1))
            text = lines[y] if y < len(lines) else Text()
        else:
            text = self._lines(row)[line] if row < self.length else Text()
        text = Text.assemble("▌" if row == self.cursor and self.length else " ", text)
        text.truncate(width, overflow="ellipsis", pad=True)
        return Strip(text.render(self.app.console)).apply_style(style)

    def _lines(self, row: int) -> Sequence[Text]:
        page, index = divmod(row, PAGE)
        if page not in self._pages:
            try:
                self._pages[page] = self._fetch(page * PAGE, (page + 1) * PAGE)
            except PeertuiError as error:
                return [Text(one_line(explain(error)), "red")] * self._height
        return self._pages[page][index] if index < len(self._pages[page]) else [Text()] * self._height
