"""Reading and judging one question's trace."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from textual.app import ComposeResult
from textual.binding import Binding

from peertui.engine.runs import lock
from peertui.engine.runs.events import Changed, Event, Wrote
from peertui.engine.runs.transcript import prompt_of
from peertui.engine.text import one_line
from peertui.models.records import Run
from peertui.models.settings import RULES
from peertui.tui import jobs, render
from peertui.tui.dialogs.compare import Compare
from peertui.tui.dialogs.export import export
from peertui.tui.dialogs.simple import Confirm, Note, Pick, Viewer
from peertui.tui.screens.base import Page
from peertui.tui.tasks import job, task
from peertui.tui.widgets.trace import Pane, TraceView

RUBRIC = (
    "0  the question is misunderstood",
    "1  a wrong answer and faulty reasoning",
    "2  a major fault in the reasoning, or a wrong answer",
    "3  right answer, minor flaws",
    "4  right answer, sound reasoning",
    "5  right answer, sound and complete reasoning",
)


class TraceScreen(Page):
    """Each agent wrote a chain of reasoning, and scored the others' from 0 to 5.

    In the matrix a row is a judge and a column is a chain; the arrows or the mouse choose a cell, and show its chain
    and the judge's reason. ★ marks the winner, and ✂ a chain that was cut off.
    """

    AUTO_FOCUS = "Scores"
    BINDINGS = [
        Binding("escape", "stop_here", "stop", tooltip="what has finished is kept"),
        Binding("escape", "back", "back"),
        Binding("left_square_bracket", "step(-1)", "previous", show=False, key_display="[", tooltip="question"),
        Binding("right_square_bracket", "step(1)", "next", key_display="]", tooltip="question"),
        Binding("c", "compare", "compare", tooltip="two chains side by side"),
        Binding("r", "rule", "rule", tooltip="see the verdict under the next rule"),
        Binding("n", "note", "note", tooltip="private, and searchable"),
        Binding("y", "copy", "copy", tooltip="the verdict and this chain; works over SSH"),
        Binding("e", "export", "export", tooltip="this question, to a file"),
        Binding("t", "thinking", "thinking", show=False, tooltip="fold or unfold it"),
        Binding("p", "prompt(False)", "solving prompt", show=False, tooltip="exactly what this agent was given"),
        Binding("P", "prompt(True)", "review prompt", show=False, tooltip="exactly what this judge was given"),
        Binding("s", "star", "star", show=False, tooltip="or unstar"),
        Binding(
            "m", "score", "my score", show=False, tooltip="0 to 5 for this chain; reports compare the judges with you"
        ),
        Binding("b", "blind", "blind", show=False, tooltip="hide the judges until you have scored every chain"),
        Binding("a", "again", "ask again", show=False, tooltip="with another panel"),
        Binding("u", "resume", "resume", tooltip="do this run's missing work"),
        Binding(
            "z", "zoom", "zoom", show=False, tooltip="fill the screen with the chain, or the focused question or reason"
        ),
        Binding("delete,D", "delete", "delete", show=False, tooltip="erase this question for good"),
    ]

    def __init__(self, ids: Sequence[int], place: int, words: str = "") -> None:
        super().__init__()
        self.ids, self.place, self.view = list(ids), place, TraceView()
        self.view.chain.words = words
        self._ready = False

    def body(self) -> ComposeResult:
        yield self.view

    def on_mount(self) -> None:
        self.app.runner.events.subscribe(self, self._heard)
        self.app.runner.changed.subscribe(self, self._work_changed)
        self._open()

    def database_changed(self) -> None:
        if self._ready and not self.view.working:
            self._reload()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if not self._ready:
            return action == "back"
        view = self.view
        alone = view.working and len(self.ids) == 1 and self.app.current_mode == "ask"
        return {
            "stop_here": alone,
            "back": not alone,
            "step": len(self.ids) > 1,
            "compare": len(view.trace.chains) > 1,
            "resume": view.trace.status != "done" and not self.app.runner.busy,
            "score": view.agent in view.trace.chains,
        }.get(action, True)

    @task
    async def _open(self) -> None:
        trace = self.app.store.trace(self.ids[self.place])
        run = self.app.store.run(trace.run_id)
        view, self._ready = self.view, True
        view.rule = None if view.rule == "fitted" and not run.calibration else view.rule
        view.working = self._is_working(run, trace.status)
        view.open(run, trace)
        place = f" · {self.place + 1:,} of {len(self.ids):,}" * (len(self.ids) > 1)
        view.border_title = render.plain(one_line(f"Run {run.id} · question {trace.question.id}{place}"))
        self.refresh_bindings()

    @task
    async def _reload(self) -> None:
        for trace in await asyncio.to_thread(list, self.app.store.traces([self.view.trace.id])):
            if trace.id == self.view.trace.id and trace != self.view.trace:
                self.view.update(trace)
                self.refresh_bindings()

    def _is_working(self, run: Run, status: str) -> bool:
        return self.app.runner.run is not None and self.app.runner.run.id == run.id and status != "done"

    def _work_changed(self, _: None) -> None:
        if self._ready and (working := self._is_working(self.view.run, self.view.trace.status)) != self.view.working:
            self.view.working = working
            self.view.update()
            self.refresh_bindings()

    def _heard(self, news: tuple[Run, Event]) -> None:
        run, event = news
        if not self._ready or run.id != self.view.run.id:
            return
        self.view.run.frames = run.frames
        if isinstance(event, Wrote):
            self.view.write(event)
        elif isinstance(event, Changed) and event.trace.id == self.view.trace.id:
            self.view.working = self._is_working(run, event.trace.status)
            self.view.update(replace(event.trace, marks=self.view.trace.marks))
            self.refresh_bindings()

    def action_stop_here(self) -> None:
        self.app.runner.stop()

    def action_back(self) -> None:
        self.dismiss()

    def action_step(self, step: int) -> None:
        if 0 <= self.place + step < len(self.ids):
            self.place += step
            self._open()

    def action_compare(self) -> None:
        view = self.view
        names = [name for name in view.run.settings.names if name in view.trace.chains]
        left = names.index(view.agent) if view.agent in names else 0
        chains = [view.trace.chains[name] for name in names]
        right = next((n for n, chain in enumerate(chains) if chain.answer != chains[left].answer), left + 1)
        self.app.push_screen(Compare(chains, left, right))

    def action_rule(self) -> None:
        rules = [rule for rule in RULES if rule != "fitted" or self.view.run.calibration]
        self.view.rule = rules[(rules.index(self.view.verdict.rule) + 1) % len(rules)]
        self.view.update()

    def action_thinking(self) -> None:
        self.view.chain.unfolded = not self.view.chain.unfolded
        self.view.update()

    @task
    async def action_prompt(self, review: bool) -> None:
        view = self.view
        if review and (view.judge, view.agent) not in view.trace.reviews:
            self.app.tell("This cell has no review.")
        else:
            who = (view.judge, view.agent) if review else (view.agent, None)
            self.app.push_screen(
                Viewer(f"The prompt that {who[0]} got", render.plain(prompt_of(view.trace, view.run, *who)))
            )

    def action_copy(self) -> None:
        view = self.view
        chain = view.trace.chains.get(view.agent)
        parts = [
            render.question(view.trace.question),
            "" if view.blind else render.verdict(view.trace, view.run, view.verdict),
        ]
        parts += [render.chain_title(chain), render.plain(chain.text)] if chain else []
        self.app.copy_to_clipboard("\n\n".join(map(str, filter(None, parts))))
        self.app.tell("Copied the question, the verdict and this chain.")

    def action_blind(self) -> None:
        self.app.blind = not self.app.blind
        self.view.open(self.view.run, self.view.trace)

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
            self.view.scores.focus()
        else:
            pane = self.focused if isinstance(self.focused, Pane) else self.view.chain
            self.maximize(pane.focus(), container=False)

    def action_resume(self) -> None:
        jobs.resume(self.app, self.view.run)

    @job
    async def action_star(self) -> None:
        self.view.trace.marks.starred ^= True
        self._save_marks()

    @job
    async def action_note(self) -> None:
        if (note := await self.app.push_screen_wait(Note(self.view.trace.marks.note))) is not None:
            self.view.trace.marks.note = note
            self._save_marks()

    @job
    async def action_score(self) -> None:
        view, agent = self.view, self.view.agent
        choices = dict(enumerate(RUBRIC)) | {-1: "x  no score"}
        score = await self.app.push_screen_wait(
            Pick(f"Your score for {agent}", choices, view.trace.marks.scores.get(agent), digits=True)
        )
        if score is not None:
            scores = view.trace.marks.scores | {agent: score}
            view.trace.marks.scores = {name: value for name, value in scores.items() if value >= 0}
            self._save_marks()
            if view.blind:
                view.select(view.scores.agent + 1)

    @job
    async def action_again(self) -> None:
        if panel := await jobs.pick_panel(self.app):
            jobs.ask(self.app, self.view.trace.question, panel)

    @job
    async def action_export(self) -> None:
        view = self.view
        await export(
            self.app, view.run, f"run-{view.run.id}-{view.trace.position + 1}.html", view.rule, [view.trace.id]
        )

    @job
    async def action_delete(self) -> None:
        view = self.view
        if await self.app.push_screen_wait(
            Confirm("Erase this question, its chains and your notes?", one_line(view.trace.question.text))
        ):
            await asyncio.to_thread(lock.delete, self.app.store, view.run, view.trace)
            self.app.tell("Erased.")
            if self.is_active:
                self.dismiss()

    def _save_marks(self) -> None:
        self.app.store.mark(self.view.trace)
        self.view.update()
