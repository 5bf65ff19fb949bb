"""Working on several items at once while results leave in order, and memory stays flat."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor


def in_order[Item, Result](
    start: Callable[[Item], Future[Result]], items: Iterable[Item], depth: int
) -> Generator[Result]:
    """The result of each item, with at most `depth` of them started and not yet taken."""
    started: deque[Future[Result]] = deque()
    for item in items:
        started.append(start(item))
        if len(started) >= depth:
            yield started.popleft().result()
    while started:
        yield started.popleft().result()


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result]:
    pool = ThreadPoolExecutor(threads, "skyspeck-detect")
    try:
        yield from in_order(lambda item: pool.submit(work, item), items, 2 * threads)
    finally:
        pool.shutdown(cancel_futures=True)
