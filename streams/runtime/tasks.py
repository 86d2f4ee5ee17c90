"""Background tasks, of which the first to fail ends the worker."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from threading import Thread
from typing import Any, TypeVar

Result = TypeVar("Result")
Work = Coroutine[Any, Any, object]


class BackgroundTasks:
    """Not a TaskGroup, which waits for every task to end: Faust's and aiokafka's can outlive a cancel."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[object]] = set()
        self._failure: asyncio.Future[object] = asyncio.get_running_loop().create_future()

    def spawn(self, work: Work) -> asyncio.Task[object]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._ended)
        return task

    def start(self, work: Callable[[], Work]) -> None:
        """`spawn`, as a decorator."""
        self.spawn(work())

    async def until(self, work: Work) -> None:
        """Waits for `work`, and raises at once if it or any other task fails."""
        await asyncio.wait([self.spawn(work), self._failure], return_when=asyncio.FIRST_COMPLETED)
        if self._failure.done():
            self._failure.result()

    def _ended(self, task: asyncio.Task[object]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self._failure.done():
            self._failure.set_exception(error)


def start_thread(work: Callable[[], Result]) -> Future[Result]:
    """For file access that may never return, as on a stalled NFS mount. It holds up no pool, and no exit."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
