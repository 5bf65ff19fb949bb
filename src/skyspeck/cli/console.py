"""What every command prints with: messages and progress on standard error, results on standard output."""

import json
import logging
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console

from skyspeck.core.progress import Progress
from skyspeck.core.urls import redacted

PROGRESS_EVERY = 30.0  # seconds between the lines that stand for a bar in a log

# Markup is off: file and class names are users' text.
messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
results = Console(markup=False, highlight=False, emoji=False)


def print_message(text: str, style: str | None = None) -> None:
    """For text that may quote any argument, and so a URL that was given in the wrong place."""
    messages.print(redacted(text), style=style)


class MessageHandler(logging.Handler):
    """Prints the package's log records above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        print_message(record.getMessage(), style="yellow" if record.levelno >= logging.WARNING else None)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A callback that shows a job's task as a bar on a terminal, and elsewhere as a line now and then."""
    if not messages.is_terminal:
        yield _progress_lines()
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=messages, transient=True) as bar:
        row = bar.add_task("", total=None)
        yield lambda task, done, total: bar.update(row, description=task, completed=done, total=total)


def _progress_lines() -> Progress:
    last = time.monotonic()

    def report(task: str, done: float, total: float | None) -> None:
        nonlocal last
        if time.monotonic() - last >= PROGRESS_EVERY:
            last = time.monotonic()
            print_message(
                f"{task}: {done / total:.0%}" if total else f"{task}: {done:,.0f}" if done else task
            )

    return report


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False, default=os.fspath))


def print_counts(counts: Mapping[str, int]) -> None:
    """A count by class, largest first."""
    for name, count in sorted(counts.items(), key=lambda item: -item[1]):
        results.print(f"{count:8,}  {name}")
