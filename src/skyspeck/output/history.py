"""A training run's curves, as a table and a picture."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from skyspeck.core.files import atomic_path

Rows = Sequence[Mapping[str, float]]


def write_history(rows: Rows, path: Path) -> None:
    """One row for each stretch of steps. Scores are empty where there was no validation."""
    with atomic_path(path) as scratch, scratch.open("w", newline="") as file:
        table = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        table.writeheader()
        table.writerows({name: f"{value:.7g}" for name, value in row.items()} for row in rows)


def plot_history(rows: Rows, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.6), layout="constrained")
    losses, scores = figure.subplots(1, 2, sharex=True)
    for name in dict.fromkeys(name for row in rows for name in row):
        points = [(row["minutes"], row[name]) for row in rows if name in row]
        if name.endswith("_loss") and any(value for _, value in points):
            losses.plot(*zip(*points, strict=True), label=name.removesuffix("_loss"))
        elif name in ("ap", "ap50"):
            scores.plot([x for x, _ in points], [100 * y for _, y in points], "o-", label=name.upper())
    for axes, title in ((losses, "Loss"), (scores, "Validation (coco protocol)")):
        axes.set(title=title, xlabel="minutes", ylim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend()
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=110)
