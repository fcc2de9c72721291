"""The app: four screens, the one job that may be running, and the database."""

import contextlib
import gc
import importlib
import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.screen import ModalScreen, Screen
from textual.widgets import TextArea

from peertui.engine import paths
from peertui.engine.text import printable
from peertui.models.errors import PeertuiError
from peertui.models.records import Question
from peertui.tui.runner import Runner

if TYPE_CHECKING:
    from peertui.models.store import Store

MODES = ("ask", "history", "reports", "models")


def _lazy(mode: str) -> Callable[[], Screen[Any]]:
    """Only the first screen is imported before the first paint."""
    return lambda: getattr(importlib.import_module(f"peertui.tui.screens.{mode}"), f"{mode.title()}Screen")()


class PeerTui(App[None]):
    TITLE = "peertui"
    CSS_PATH = "app.tcss"
    MODES = {mode: _lazy(mode) for mode in MODES}
    DEFAULT_MODE = "ask"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (32, "-tall")]
    BINDINGS = [
        *(
            Binding(f"f{n},{n}", f"go('{mode}')", mode.title(), show=False, tooltip="screen")
            for n, mode in enumerate(MODES, 1)
        ),
        Binding("slash", "search", "search", tooltip="every run's questions, chains, reasons and notes"),
        Binding("question_mark", "help", "help"),
        Binding("q,ctrl+q", "quit", "quit", show=False, tooltip="finished work is kept"),
    ]

    def __init__(self, demo: Question | None = None) -> None:
        super().__init__()
        self.demo = demo
        self.runner = Runner(self)
        self.panel = "starter" if demo else None  # None: the configured one
        self.blind = False
        self._store: Store | None = None
        self._opening = threading.Lock()

    @property
    def store(self) -> "Store":
        with self._opening:
            if self._store is None:
                from peertui.models.store import Store

                self._store = Store(paths.database())
            return self._store

    def on_mount(self) -> None:
        self.call_after_refresh(self.run_worker, self._warm_up, thread=True)

    def on_unmount(self) -> None:
        self.runner.close()

    def _warm_up(self) -> None:
        """After the first paint, build History out of sight. A bad database is reported when it is used."""
        importlib.import_module("peertui.tui.screens.history")
        gc.freeze()  # from here on, many small collections: one large one is felt as a stall
        gc.set_threshold(2000)
        with contextlib.suppress(PeertuiError, OSError):
            if self.store:
                self.call_later(self._init_mode, "history")

    def delay_update(self, delay: float = 0.01) -> None:
        """Textual holds back the first paint of a screen by 50 ms."""
        super().delay_update(delay)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "search" or not isinstance(self.focused, TextArea)

    def tell(self, text: str, severity: Literal["information", "warning", "error"] = "information") -> None:
        self.notify(printable(text), severity=severity, timeout=None if severity == "information" else 15, markup=False)

    async def go(self, mode: str) -> Any:
        """Switch to a screen, closing whatever was open on top of it."""
        await self.switch_mode(mode)
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        return self.screen

    async def action_go(self, mode: str) -> None:
        await (self.go(mode) if mode == self.current_mode else self.switch_mode(mode))

    async def action_search(self) -> None:
        (await self.go("history")).start_search(everywhere=True)

    def action_help(self) -> None:
        from peertui.tui.dialogs.help import Help

        self.push_screen(Help(self.screen))

    def action_help_quit(self) -> None:
        """Ctrl-C, when there is no selection to copy."""
        self.exit()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        """Whatever a key can do here, by name."""
        actions = (
            {}
            if isinstance(screen, ModalScreen)
            else {one.binding.action: one for one in screen.active_bindings.values()}
        )
        for node, binding, enabled, _ in actions.values():
            if enabled and (binding.tooltip or binding.show) and binding.description and binding.action != "quit":
                yield SystemCommand(
                    binding.description.capitalize(),
                    f"{self.get_key_display(binding)}  {binding.tooltip}",
                    partial(self.run_action, binding.action, node),
                )
        yield from super().get_system_commands(screen)
