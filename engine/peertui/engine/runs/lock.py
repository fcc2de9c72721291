"""One process at a time works on a run. The system frees the lock however that process ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from peertui.models.errors import PeertuiError
from peertui.models.records import Run, Trace
from peertui.models.store import Store


class Busy(PeertuiError):
    pass


def _path(store: Store, run_id: int) -> Path:
    database = store.path.resolve()
    return database.with_name(f"{database.name}.locks") / str(run_id)


@contextmanager
def holding(store: Store, run_id: int, wait: float = 0.5) -> Iterator[None]:
    """The short wait outlasts another process's `is_running`."""
    lock = FileLock(_path(store, run_id), timeout=wait, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise Busy(f"Run {run_id} is being worked on now. Stop it there first, or wait for it to finish.") from None
    try:
        yield
    finally:
        lock.release()


def delete(store: Store, run: Run, trace: Trace | None = None) -> None:
    with holding(store, run.id):
        store.delete(run, trace)


def is_running(store: Store, run_id: int) -> bool:
    try:
        with holding(store, run_id, wait=0):
            return False
    except Busy:
        return True
    except OSError:  # a read-only folder, where nothing can be running
        return False
