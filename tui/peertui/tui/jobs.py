"""The long jobs that screens start. They belong to the app, so they go on whichever screen is showing."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from peertui.engine.panels import config, seating
from peertui.engine.runs import pipeline
from peertui.engine.runs.start import Options
from peertui.engine.text import count
from peertui.models.errors import PeertuiError
from peertui.models.records import Question, Run
from peertui.tui.dialogs.simple import Confirm, Pick
from peertui.tui.tasks import job

if TYPE_CHECKING:
    from peertui.tui.app import PeerTui
    from peertui.tui.dialogs.new_run import Order


async def pick_panel(app: "PeerTui") -> str | None:
    settings = config.load()
    panels = {
        name: f"{name}: {config.ABOUT.get(name) or ', '.join(m.model for m in members)}"
        for name, members in config.panels(settings).items()
    }
    return await app.push_screen_wait(Pick("Which panel?", panels, app.panel or settings.panel))


@job
async def ask(app: "PeerTui", question: Question, panel: str | None, source: str = "ask") -> None:
    from peertui.tui.screens.trace import TraceScreen

    async with app.runner.job():
        run = await app.runner.create(source, [question], Options(panel, fresh=source == "demo"))
        app.runner.run = run
        (await app.go("ask")).clear_if_sent(question)
        await app.push_screen(TraceScreen(await asyncio.to_thread(app.store.trace_ids, run), 0))
        await app.runner.execute(run)


@job
async def start_run(app: "PeerTui", order: "Order") -> None:
    async with app.runner.job():
        run = await app.runner.create(order.bank.source, order.bank.questions, order.options, order.shard)
        (await app.go("history")).show_run(run.id)
        await _finish(app, run, complete=False)


@job
async def resume(app: "PeerTui", run: Run) -> None:
    """A decisive run that has finished is completed, if the user agrees."""
    complete = not app.store.trace_ids(run, pipeline.unfinished(run))
    if complete:
        if not (partial := app.store.trace_ids(run, ["decided"])):
            raise PeertuiError(f"Run {run.id} has no work left.")
        offer = Confirm("Complete the review?", f"Scores or reasons were skipped on {count(len(partial), 'question')}.")
        agreed = await app.push_screen_wait(offer)
        if not agreed:
            return
    async with app.runner.job():
        await _finish(app, run, complete)


@job
async def pull(app: "PeerTui", names: Sequence[str]) -> None:
    async with app.runner.job():
        await asyncio.to_thread(seating.download, names, app.runner.confirm, app.runner.progress)
        app.tell(f"Ready: {', '.join(names)}")


async def _finish(app: "PeerTui", run: Run, complete: bool) -> None:
    await app.runner.execute(run, complete)
    if not app.runner.pool.stopped:
        app.tell(f"Run {run.id} has finished.")
