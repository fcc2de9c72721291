"""Running a screen's slow or fallible work without blocking keys, or crashing the app."""

from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

from textual.dom import DOMNode

from peertui.engine.inference.requests import Stopped
from peertui.engine.text import explain
from peertui.models.errors import PeertuiError

if TYPE_CHECKING:
    from peertui.tui.app import PeerTui

Node = TypeVar("Node", bound=DOMNode)
Arguments = ParamSpec("Arguments")


def task(
    method: Callable[Concatenate[Node, Arguments], Awaitable[Any]],
) -> Callable[Concatenate[Node, Arguments], None]:
    """Calling the method starts it as a worker, in place of any earlier call. A failure is shown as a toast."""
    return _worker(method, exclusive=True)


def job(method: Callable[Concatenate[Node, Arguments], Awaitable[Any]]) -> Callable[Concatenate[Node, Arguments], None]:
    """A task that a later call does not cancel."""
    return _worker(method, exclusive=False)


def _worker(
    method: Callable[Concatenate[Node, Arguments], Awaitable[Any]], exclusive: bool
) -> Callable[Concatenate[Node, Arguments], None]:
    async def guarded(node: Node, *arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        try:
            await method(node, *arguments, **named)
        except Stopped:
            pass
        except (PeertuiError, OSError) as error:
            cast("PeerTui", node.app).tell(explain(error), "error")

    @wraps(method)
    def start(node: Node, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> None:
        work: Any = partial(guarded, node, *arguments, **named)
        node.run_worker(work, group=method.__name__, exclusive=exclusive)

    return start
