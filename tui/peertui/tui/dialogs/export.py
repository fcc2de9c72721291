"""Exporting a run, from any screen."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text
from textual.widgets import Checkbox, Input, Static

from peertui.engine import paths
from peertui.engine.exchange import exporting
from peertui.models.records import Run
from peertui.models.settings import Rule
from peertui.tui.dialogs.simple import Confirm, Dialog
from peertui.tui.widgets.fields import Line

if TYPE_CHECKING:
    from peertui.tui.app import PeerTui


class Export(Dialog[tuple[Path, bool]]):
    def __init__(self, title: str, name: str) -> None:
        self._notes = Checkbox("Include my notes, stars and scores", compact=True)
        hint = Static(Text(f"The suffix picks the format: {' '.join(exporting.SUFFIXES)}. Enter writes it.", "dim"))
        super().__init__(title, hint, Line(name), self._notes)

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        self.dismiss((paths.expand(submitted.value.strip()).absolute(), self._notes.value))


async def export(app: "PeerTui", run: Run, name: str, rule: Rule | None = None, ids: list[int] | None = None) -> None:
    if chosen := await app.push_screen_wait(Export("Export this question" if ids else f"Export run {run.id}", name)):
        path, notes = chosen
        agreed = await app.push_screen_wait(Confirm("Replace this file?", str(path))) if path.is_file() else True
        if agreed:
            await asyncio.to_thread(exporting.export, app.store, run, path, rule, notes, ids)
            app.tell(f"Wrote {path}")
