"""What the main screens share."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import Footer

from peertui.engine import paths
from peertui.tui.widgets.bar import Bar

if TYPE_CHECKING:
    from peertui.tui.app import PeerTui


class Page(Screen[None]):
    app: "PeerTui"
    BINDINGS = [Binding("escape", "stop", "stop", tooltip="what has finished is kept")]
    _seen: object = None
    _busy = False

    def __init__(self) -> None:
        super().__init__()
        # Otherwise Textual parses every style sheet again when it first switches to a screen.
        self._css_update_count = self.app._css_update_count

    def compose(self) -> ComposeResult:
        yield Bar()
        yield from self.body()
        yield Footer(compact=True, show_command_palette=False)

    def body(self) -> ComposeResult:
        yield from ()

    def on_mount(self) -> None:
        self.app.runner.changed.subscribe(self, self._runner_changed)
        self._seen = self._database_stamp()
        self.set_interval(1, self._poll)

    def on_screen_resume(self) -> None:
        for bar in self.query(Bar):
            bar.mark_current()
        self._poll()
        self.refresh_bindings()

    def database_changed(self) -> None:
        """Called within a second of any write, by this process or another."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.app.runner.busy if action == "stop" else True

    def action_stop(self) -> None:
        self.app.runner.stop()

    def _runner_changed(self, _: None) -> None:
        if self._busy != self.app.runner.busy:
            self._busy = self.app.runner.busy
            self.refresh_bindings()

    def _database_stamp(self) -> object:
        try:
            return paths.database().stat().st_mtime_ns
        except OSError:
            return None

    def _poll(self) -> None:
        if self.is_active and (stamp := self._database_stamp()) != self._seen:
            self._seen = stamp
            self.database_changed()
