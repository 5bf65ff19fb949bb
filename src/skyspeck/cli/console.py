"""What every command prints with: messages and progress on standard error, results on standard output."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rich.console import Console

from skyspeck.core.progress import Progress
from skyspeck.core.urls import redacted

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
    """A callback that shows a job's current task as a bar, on a terminal."""
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=messages, transient=True, disable=not messages.is_terminal
    ) as bar:
        row = bar.add_task("", total=None)
        yield lambda task, done, total: bar.update(row, description=task, completed=done, total=total)


def print_json(result: Mapping[str, Any]) -> None:
    print(json.dumps(result, allow_nan=False))


def print_counts(counts: Mapping[str, int]) -> None:
    """A count by class, largest first."""
    for name, count in sorted(counts.items(), key=lambda item: -item[1]):
        results.print(f"{count:8,}  {name}")
