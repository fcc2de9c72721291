"""The one long job that the app runs at a time, in a thread: a panel's work, or a download."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, closing
from functools import cached_property
from typing import TYPE_CHECKING, Any

from textual.signal import Signal

from peertui.engine.inference.requests import Notice, Stopped
from peertui.engine.runs.events import Event, Progress
from peertui.engine.text import gigabytes
from peertui.models.errors import PeertuiError
from peertui.models.records import Question, Run

if TYPE_CHECKING:
    from peertui.engine.inference.pool import Pool
    from peertui.engine.runs.start import Options
    from peertui.tui.app import PeerTui


class Runner:
    def __init__(self, app: "PeerTui") -> None:
        self.app = app
        self.busy = False
        self.run: Run | None = None
        self.status, self.device = "", ""
        self.events: Signal[tuple[Run, Event]] = Signal(app, "events")
        self.changed: Signal[None] = Signal(app, "changed")  # busy, run or status
        self._told: set[str] = set()

    @cached_property
    def pool(self) -> "Pool":
        from peertui.engine.inference.pool import Pool

        return Pool()

    def stop(self) -> None:
        if self.busy:
            self.pool.stop()

    def close(self) -> None:
        if "pool" in vars(self):
            self.pool.close()

    @asynccontextmanager
    async def job(self) -> AsyncIterator[None]:
        if self.busy:
            raise PeertuiError("Other work is going on. Wait for it, or stop it with escape.")
        self.busy, self.pool.stopped, self._loop = True, False, asyncio.get_running_loop()
        self._show("starting")
        try:
            yield
        finally:
            self.busy, self.run = False, None
            self._show(self.device)

    def progress(self, label: str, done: int, total: int) -> None:
        """For a thread that is reading or fetching a file."""
        if self.pool.stopped:
            raise Stopped
        status = f"{label} {done / total:.0%} of {gigabytes(total)}" if total else label
        if status != self.status:
            self.status = status
            self._post(self._show, status)

    def confirm(self, question: str, detail: str) -> bool:
        """For a thread. A no ends the job quietly."""
        from peertui.tui.dialogs.simple import Confirm

        answer: Future[bool | None] = Future()
        hint = f"{detail}\n\nTo use files that you have, say no and press F4."
        self._post(lambda: self.app.push_screen(Confirm(question, hint), answer.set_result))
        while not wait([answer], 0.1).done and not self.pool.stopped:
            pass
        if self.pool.stopped or not answer.result():
            raise Stopped
        return True

    async def create(
        self, source: str, questions: Sequence[Question], options: "Options", shard: tuple[int, int] | None = None
    ) -> Run:
        """Inside a job: store a new run, offering to download any model that is missing."""
        from peertui.engine.runs import start

        def create() -> Run:
            settings = start.settings_for(options, self.app.store, self.pool, self.progress, self.confirm)
            return start.create(self.app.store, source, settings, questions, shard)

        return await asyncio.to_thread(create)

    async def execute(self, run: Run, complete: bool = False) -> None:
        """Inside a job: do the run's missing work, publishing its events."""
        from peertui.engine.runs import pipeline

        def work() -> None:
            with closing(pipeline.execute(self.app.store, run, self.pool, complete)) as events:
                for event in events:
                    self._post(self._publish, run, event)

        self.run = run
        self.changed.publish(None)
        await asyncio.to_thread(work)
        if self.pool.stopped:
            self.app.tell("Stopped. What had finished is kept.")

    def _post(self, call: Callable[..., object], *arguments: Any) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.app.call_later, call, *arguments)

    def _publish(self, run: Run, event: Event) -> None:
        if isinstance(event, Progress):
            self.device = event.device or self.device
            self._show(" · ".join(event.describe()))
        elif isinstance(event, Notice):
            if event.text not in self._told:
                self._told.add(event.text)
                self.app.tell(event.text, "warning")
        else:
            self.events.publish((run, event))

    def _show(self, status: str) -> None:
        self.status = status if self.busy else self.device
        self.changed.publish(None)
