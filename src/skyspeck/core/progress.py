"""How long jobs report progress. Messages go through `logging`, under the logger "skyspeck"."""

from collections.abc import Callable

Progress = Callable[[str, float, float | None], None]
"""Called with what is being done, how much of it is done, and the total where that is known."""


def silent(task: str, done: float, total: float | None) -> None:
    """Report nothing: the default of the Python API."""
