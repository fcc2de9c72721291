"""What `?` shows: the screen's purpose, and every key that works on it now."""

import inspect
from typing import Any

from rich.text import Text
from textual.screen import Screen

from peertui.tui.dialogs.simple import Viewer


class Help(Viewer):
    def __init__(self, screen: Screen[Any]) -> None:
        keys: dict[str, tuple[list[str], Text]] = {}
        for _, binding, enabled, _ in screen.active_bindings.values():
            if enabled and binding.description and (binding.show or binding.tooltip):
                meaning = Text.assemble(binding.description, (f": {binding.tooltip}" * bool(binding.tooltip), "dim"))
                keys.setdefault(binding.action, ([], meaning))[0].append(screen.app.get_key_display(binding))
        lines = [Text.assemble((f"{' '.join(typed):>8}  ", "bold cyan"), meaning) for typed, meaning in keys.values()]
        about = Text(" ".join((inspect.getdoc(screen) or "").split()) + " Tab moves between panes.\n")
        super().__init__("Keys", Text("\n").join([about, *lines]))
