"""Checking a question bank's keys against the panel."""

import asyncio

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from peertui.engine.method import wording
from peertui.engine.reports.audit import Dispute, disputes
from peertui.engine.text import count, one_line
from peertui.models.records import Audit, Run
from peertui.tui import render
from peertui.tui.dialogs.export import export
from peertui.tui.dialogs.simple import Pick
from peertui.tui.screens.base import Page
from peertui.tui.screens.trace import TraceScreen
from peertui.tui.tasks import job, task
from peertui.tui.widgets.chain import ChainPane
from peertui.tui.widgets.rows import Rows
from peertui.tui.widgets.trace import Pane


class AuditScreen(Page):
    """The questions whose key the panel disputes, strongest dispute first, with the best chain for each side.

    Your marks go into columns of their own in a CSV or xlsx export. The bank's key is never changed.
    """

    AUTO_FOCUS = "#disputes"
    BINDINGS = [
        Binding("escape", "dismiss", "back"),
        Binding("k", "mark('keep')", "keep", tooltip="the key is right"),
        Binding("r", "mark('rekey')", "rekey", tooltip="another option is right"),
        Binding("w", "mark('rewrite')", "rewrite", tooltip="the question is at fault"),
        Binding("x", "mark(None)", "unmark"),
        Binding("e", "export", "export", tooltip="the bank, with your marks beside it"),
    ]

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run, self.rows, self.sides = run, Rows("disputes"), (ChainPane(), ChainPane())
        self.disputes: list[Dispute] = []

    def body(self) -> ComposeResult:
        yield self.rows
        yield Pane(id="question")
        yield Horizontal(*self.sides)

    def on_mount(self) -> None:
        self._load()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return bool(self.disputes) if action == "mark" else True

    @task
    async def _load(self) -> None:
        self.disputes = await asyncio.to_thread(disputes, self.app.store, self.run)
        self._show_list()
        self._show_dispute()
        self.refresh_bindings()

    def _show_list(self) -> None:
        def row(dispute: Dispute) -> list[Text]:
            trace, marks = dispute.trace, dispute.trace.marks
            sides = (
                f"key {trace.question.gold} ({dispute.defenders}) · panel {dispute.verdict.answer} ({dispute.against})"
            )
            mark = f"{marks.audit or ''} {marks.new_key or ''}"
            return [
                Text.assemble(
                    (f"{one_line(mark):12}", "bold magenta"),
                    (one_line(sides), "bold"),
                    "  ",
                    one_line(trace.question.text, 300),
                )
            ]

        self.rows.show(
            len(self.disputes),
            lambda a, b: list(map(row, self.disputes[a:b])),
            empty="The panel disputes no key in this run. Escape goes back.",
        )
        marked = sum(bool(dispute.trace.marks.audit) for dispute in self.disputes)
        self.rows.border_title = (
            f"Key audit of run {self.run.id}: {count(len(self.disputes), 'dispute')}, {marked:,} marked"
        )

    @on(Rows.Moved)
    def _moved(self) -> None:
        self._show_dispute()

    @task
    async def _show_dispute(self) -> None:
        if not self.disputes:
            return
        dispute = self.disputes[self.rows.cursor]
        trace = self.app.store.trace(dispute.trace.id)
        parts = [render.question(trace.question, "   "), render.plain(wording.starter_notice(self.run), "dark_orange3")]
        self.query_one(Pane).show(Text("\n").join(filter(None, parts)))
        sides = (
            (f"For the key, {trace.question.gold}", dispute.defender),
            (f"For {dispute.verdict.answer}", dispute.verdict.agent),
        )
        for pane, (side, agent) in zip(self.sides, sides, strict=True):
            chain, score = trace.chains.get(agent or ""), render.mean(dispute.verdict, agent or "")
            title = Text(one_line(" · ".join(filter(None, [side, score and f"{score} of 5", agent]))))
            pane.show(
                title, chain.thinking if chain else "", chain.text if chain else "", otherwise="No agent argued for it."
            )

    @on(Rows.Chosen)
    def _open(self) -> None:
        self.app.push_screen(TraceScreen([dispute.trace.id for dispute in self.disputes], self.rows.cursor))

    @job
    async def action_mark(self, audit: Audit | None) -> None:
        dispute, key = self.disputes[self.rows.cursor], None
        question = dispute.trace.question
        if audit == "rekey":
            others = {label: wording.option(question, label) for label in question.options if label != question.gold}
            if not (
                key := await self.app.push_screen_wait(
                    Pick("Which option is right?", others, dispute.verdict.answer, digits=True)
                )
            ):
                return
        trace = self.app.store.trace(dispute.trace.id)
        trace.marks.audit, trace.marks.new_key = audit, key
        self.app.store.mark(trace)
        dispute.trace.marks = trace.marks
        self._show_list()
        self.rows.action_move(bool(audit))

    @job
    async def action_export(self) -> None:
        await export(self.app, self.run, f"run-{self.run.id}-audit.xlsx")
