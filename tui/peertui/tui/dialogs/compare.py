"""Two chains, side by side."""

from textual.binding import Binding
from textual.containers import Horizontal

from peertui.models.records import Chain
from peertui.tui.dialogs.simple import Dialog
from peertui.tui.widgets.chain import ChainPane


class Compare(Dialog[None]):
    BINDINGS = [
        Binding("left", "turn(-1)", "previous chain", priority=True),
        Binding("right", "turn(1)", "next chain", priority=True),
        Binding("tab", "app.focus_next", "other side"),
        Binding("t", "thinking", "thinking"),
    ]

    def __init__(self, chains: list[Chain], left: int, right: int) -> None:
        self._chains, self._shown = chains, {ChainPane(): left, ChainPane(): right}
        super().__init__("Compare", Horizontal(*self._shown), large=True)

    def on_mount(self) -> None:
        list(self._shown)[1].focus()
        self._show()

    def action_turn(self, step: int) -> None:
        if isinstance(self.focused, ChainPane):
            self._shown[self.focused] += step
            self._show()

    def action_thinking(self) -> None:
        for pane in self._shown:
            pane.unfolded = not pane.unfolded
        self._show()

    def _show(self) -> None:
        for pane, number in self._shown.items():
            pane.show_chain(self._chains[number % len(self._chains)])
