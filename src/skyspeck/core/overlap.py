"""Overlapping the stages of a pipeline: read ahead of the work, and write behind it."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager


def ahead[Item](items: Generator[Item], depth: int = 2) -> Generator[Item]:
    """The same items (none may be `None`), made up to `depth` in advance by another thread.

    An error arrives in its place in the order. Closing this closes `items`.
    """
    worker = ThreadPoolExecutor(1, "skyspeck-ahead")
    try:
        coming = deque(worker.submit(next, items, None) for _ in range(depth))
        while (item := coming.popleft().result()) is not None:
            coming.append(worker.submit(next, items, None))
            yield item
    finally:
        worker.shutdown(cancel_futures=True)
        items.close()


@contextmanager
def behind[**Arguments](
    work: Callable[Arguments, object], depth: int = 2
) -> Iterator[Callable[Arguments, None]]:
    """Gives a function that has another thread do `work`, in order, at most `depth` calls behind.

    Ctrl-C never lands inside a call. An error surfaces at a later call, or at the end of the block.
    """
    waiting: deque[Future[object]] = deque()

    def submit(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        waiting.append(worker.submit(work, *arguments, **options))
        while len(waiting) > depth:
            waiting.popleft().result()

    with ThreadPoolExecutor(1, "skyspeck-behind") as worker:
        yield submit
    for call in waiting:
        call.result()
