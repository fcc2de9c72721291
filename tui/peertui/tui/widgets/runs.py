"""The list of runs, in History and in Reports."""

import asyncio
from typing import TYPE_CHECKING

from rich.text import Text

from peertui.engine.runs import lock
from peertui.engine.text import count, local_time, one_line
from peertui.models import listing
from peertui.tui.widgets.rows import Rows

if TYPE_CHECKING:
    from peertui.tui.app import PeerTui


class RunList(Rows):
    app: "PeerTui"

    def __init__(self, with_all: bool) -> None:
        super().__init__("runs", "Runs")
        self._with_all = with_all
        self._runs: list[listing.RunLine | None] = []
        self.marked: list[int] = []

    @property
    def run_id(self) -> int | None:
        line = self._runs[self.cursor] if self._runs else None
        return line.id if line else None

    async def load(self, select: int | None = None) -> None:
        """The cursor stays on its run, unless another is to be selected."""
        runs = await asyncio.to_thread(lambda: listing.runs(self.app.store))
        wanted, self._runs = select or self.run_id, [*[None] * (self._with_all and bool(runs)), *runs]
        cursor = next((n for n, line in enumerate(self._runs) if line and line.id == wanted), 0)
        self.redraw(cursor if cursor != self.cursor else None)

    def redraw(self, cursor: int | None = None) -> None:
        self.show(len(self._runs), lambda a, b: list(map(self._row, self._runs[a:b])), 2, "No runs yet.", cursor)

    def _row(self, line: listing.RunLine | None) -> list[Text]:
        if line is None:
            return [
                Text("All runs", "bold"),
                Text(count(sum(run.totals.questions for run in self._runs if run), "question"), "dim"),
            ]
        totals = line.totals
        state = count(totals.questions, "question") if totals.questions > 1 else local_time(line.created)
        if totals.finished < totals.questions:
            doing = "running" if lock.is_running(self.app.store, line.id) else "stopped"
            state = f"{totals.finished:,}/{totals.questions:,} {doing}"
        right = f" · {totals.correct / totals.keyed:.0%}" if totals.keyed > 1 else ""
        return [
            Text.assemble((f"{'✚' * (line.id in self.marked)}{line.id} ", "bold"), one_line(line.title)),
            Text(state + right, "dim"),
        ]
