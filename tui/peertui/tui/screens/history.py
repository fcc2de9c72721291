"""Finding stored questions, and managing runs."""

import asyncio
import glob
from dataclasses import replace
from pathlib import Path
from typing import Literal

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Static

from peertui.engine import paths
from peertui.engine.runs import lock
from peertui.engine.text import count, one_line
from peertui.models import listing
from peertui.models.errors import PeertuiError
from peertui.models.records import Flag, Run
from peertui.tui import jobs
from peertui.tui.dialogs.export import export
from peertui.tui.dialogs.simple import Ask, Confirm, Pick, named
from peertui.tui.screens.base import Page
from peertui.tui.tasks import job, task
from peertui.tui.widgets.fields import Line
from peertui.tui.widgets.questions import QuestionList
from peertui.tui.widgets.rows import Rows
from peertui.tui.widgets.runs import RunList

FILTERS = {
    "w": (Flag.WRONG, "wrong", "the verdict is not the key"),
    "d": (Flag.DISAGREED, "disagreed", "the agents gave different answers"),
    "v": (Flag.DIFFERS, "not the vote", "peer review differs from the vote"),
    "t": (Flag.TIE, "tie", "between answers"),
    "l": (Flag.LOW, "low", "every chain scored under 3"),
    "x": (Flag.CUT_OFF, "cut off", "a chain was cut off"),
}
ON_A_RUN = {"resume", "report", "audit", "export", "delete"}


class HistoryScreen(Page):
    """Every run, then its questions; Enter opens a trace. Filters add up, and search looks in the selected run."""

    AUTO_FOCUS = "#runs"
    BINDINGS = [
        Binding("escape", "escape", "back", show=False, tooltip="leave the search, clear the filters, or stop the run"),
        Binding("enter", "enter", show=False, priority=True),  # so that a quick second Enter finds the focus moved
        Binding("n", "new", "new run", tooltip="from a file or a benchmark"),
        Binding("u", "resume", "resume", tooltip="do the run's missing work, or complete a decisive run"),
        Binding("r", "report", "report", tooltip="on this run"),
        Binding("k", "audit", "key audit", tooltip="the keys that the panel disputes"),
        Binding("e", "export", "export", tooltip="this run"),
        Binding("i", "import", "import", show=False, tooltip="runs from JSON Lines files"),
        Binding("delete,D", "delete", "delete run", show=False, tooltip="erase it for good"),
        *(
            Binding(key, f"flag({int(flag)})", name, show=False, tooltip=f"filter: {meaning}")
            for key, (flag, name, meaning) in FILTERS.items()
        ),
        Binding("s", "starred", "starred", show=False, tooltip="filter"),
        Binding("o", "pick('topic')", "topic", show=False, tooltip="filter"),
        Binding("g", "pick('winner')", "winning agent", show=False, tooltip="filter"),
        Binding("b", "blind", "blind", show=False, tooltip="hide verdicts until you have scored the chains yourself"),
        Binding("slash", "search", "search", tooltip="questions, chains, reasons and notes"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.filter = listing.Filter()
        self.runs, self.questions = RunList(with_all=True), QuestionList()
        self._search = Line(placeholder="/ searches questions, chains, reasons and notes", id="search", compact=True)

    def body(self) -> ComposeResult:
        with Horizontal():
            yield self.runs
            with Vertical():
                yield self._search
                yield Static(id="filters")
                yield self.questions

    def on_mount(self) -> None:
        self.app.runner.changed.subscribe(self, lambda _: None if self.app.runner.busy else self.runs.redraw())
        self.set_interval(2, self.runs.redraw)  # a killed run writes nothing to say so
        self.show_run(None)

    def database_changed(self) -> None:
        self.show_run(None)

    @job
    async def show_run(self, run: int | None) -> None:
        """Reload the lists, and go to this run if one is given."""
        await self.runs.load(run)
        self._find(stay=self.runs.run_id == self.filter.run)

    def start_search(self, everywhere: bool) -> None:
        if everywhere:
            self.runs.move_to(0)
        self._search.focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "enter":
            return self.focused is not self.questions
        return self.runs.run_id is not None if action in ON_A_RUN else super().check_action(action, parameters)

    @on(Input.Changed)
    @on(Rows.Moved, "#runs")
    def _changed(self) -> None:
        if (self.runs.run_id, self._search.value) != (self.filter.run, self.filter.text):
            self._find(stay=False)

    @on(Rows.Chosen, "#runs")
    def action_enter(self) -> None:
        self.set_focus(self.questions)

    def key_down(self) -> None:
        if self._search.has_focus:
            self.questions.focus()

    @task
    async def _find(self, stay: bool) -> None:
        if self.runs.run_id != self.filter.run:
            self.refresh_bindings()
        wanted = self.filter = replace(self.filter, run=self.runs.run_id, text=self._search.value)
        self._show_filters()
        ids = await asyncio.to_thread(listing.find, self.app.store, wanted)
        empty = "Nothing matches. Escape clears the search and the filters."
        if not self.runs.length:
            empty = "Nothing here yet. F1 asks a question, n starts a run, and i imports one."
        self.questions.show_questions(ids, wanted.text, empty, stay)
        self.questions.border_title = count(len(ids), "question")

    def _show_filters(self) -> None:
        wanted = self.filter
        chips = [(key, name, bool(wanted.flags & flag)) for key, (flag, name, _) in FILTERS.items()]
        chips += [
            ("s", "starred", wanted.starred),
            ("o", wanted.topic or "topic", bool(wanted.topic)),
            ("g", wanted.winner or "winner", bool(wanted.winner)),
        ]
        texts = [
            Text.assemble(
                (key, "bold"), "\xa0" + one_line(name, 30).replace(" ", "\xa0"), style="reverse" if chosen else "dim"
            )
            for key, name, chosen in chips
        ]
        if (line := self.query_one("#filters", Static)).content != (text := Text("  ").join(texts)):
            line.update(text)

    def _narrow(self, wanted: listing.Filter) -> None:
        self.filter = wanted
        self._find(stay=False)

    def action_flag(self, flag: int) -> None:
        self._narrow(replace(self.filter, flags=self.filter.flags ^ flag))

    def action_starred(self) -> None:
        self._narrow(replace(self.filter, starred=not self.filter.starred))

    @job
    async def action_pick(self, name: Literal["topic", "winner"]) -> None:
        values = await asyncio.to_thread(listing.distinct, self.app.store, name, self.runs.run_id)
        if (value := await self.app.push_screen_wait(Pick(f"Which {name}?", {"": "any"} | named(values)))) is not None:
            self._narrow(
                replace(self.filter, topic=value or None)
                if name == "topic"
                else replace(self.filter, winner=value or None)
            )

    def action_blind(self) -> None:
        self.app.blind = not self.app.blind
        self._find(stay=True)

    def action_search(self) -> None:
        self.start_search(everywhere=False)

    def action_escape(self) -> None:
        if self._search.has_focus:
            self.questions.focus()
        elif self.filter != listing.Filter(self.filter.run):
            self._search.value = ""
            self._narrow(listing.Filter())
        elif self.questions.has_focus:
            self.runs.focus()
        else:
            self.app.runner.stop()

    def _run(self) -> Run:
        return self.app.store.run(self.runs.run_id or "last")

    @job
    async def action_new(self) -> None:
        from peertui.tui.dialogs.new_run import NewRun

        if order := await self.app.push_screen_wait(NewRun(None if self.app.demo else self.app.panel)):
            jobs.start_run(self.app, order)

    @job
    async def action_resume(self) -> None:
        jobs.resume(self.app, self._run())

    @job
    async def action_report(self) -> None:
        run = self.runs.run_id
        (await self.app.go("reports")).show_run(run)

    @job
    async def action_audit(self) -> None:
        from peertui.tui.screens.audit import AuditScreen

        self.app.push_screen(AuditScreen(self._run()))

    @job
    async def action_export(self) -> None:
        await export(self.app, self._run(), f"run-{self.runs.run_id}.html")

    @job
    async def action_import(self) -> None:
        from peertui.engine.exchange.importing import import_files

        if typed := await self.app.push_screen_wait(
            Ask("Import", "A JSON Lines file, or a pattern such as shard-*.jsonl")
        ):
            pattern = str(paths.expand(typed))
            if not (names := [pattern] if Path(pattern).is_file() else sorted(glob.glob(pattern))):  # noqa: PTH207
                raise PeertuiError(f"No file matches {typed}. Check the path.")
            results = await asyncio.to_thread(import_files, self.app.store, list(map(Path, names)))
            self.app.tell("\n".join(result.describe() for result in results))
            self.show_run(results[-1].run.id)

    @job
    async def action_delete(self) -> None:
        run = self._run()
        size = count(len(self.app.store.trace_ids(run)), "question")
        if await self.app.push_screen_wait(
            Confirm(f"Erase run {run.id} for good?", f"{run.source}: {size}, with their chains and your notes.")
        ):
            await asyncio.to_thread(lock.delete, self.app.store, run)
            self.app.tell(f"Erased run {run.id}.")
            self.show_run(None)
