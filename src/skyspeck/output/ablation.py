"""An ablation's table, as Markdown and CSV with the published figures beside ours, and its plot."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from skyspeck.core.files import atomic_path
from skyspeck.output.table import text_cell
from skyspeck.scoring.published import Results

MARKDOWN, CSV, PLOT = "table.md", "table.csv", "accuracy-latency.png"

# A field of Results: its heading, and the decimals of our figure.
COLUMNS = {
    "precision": ("P", 1),
    "recall": ("R", 1),
    "ap50": ("AP50", 1),
    "ap": ("AP", 1),
    "parameters_m": ("M parameters", 2),
    "gflops": ("GFLOPs", 1),
    "latency_ms": ("ms", 1),
    "memory_mb": ("MB", 0),
}


@dataclass(frozen=True)
class Row:
    model: str
    epochs: float  # how far it got: a budget in minutes, or early stopping, makes rows differ
    ours: Results
    class_ap: dict[str, float]  # percent, over IoU 0.5 to 0.95; the papers give AP50 only
    published: Results


def write_ablation(rows: list[Row], title: str, notes: list[str], folder: Path) -> None:
    with atomic_path(folder / MARKDOWN) as scratch:
        scratch.write_text(_markdown(rows, title, notes), encoding="utf-8")
    with atomic_path(folder / CSV) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        records = [_record(row) for row in rows]
        table = csv.DictWriter(file, list(dict.fromkeys(name for record in records for name in record)))
        table.writeheader()
        table.writerows(records)
    with atomic_path(folder / PLOT) as scratch:
        _plot(rows, title, scratch)


def main_table(rows: list[Row]) -> list[list[str]]:
    """The headings, then each model's cells."""
    return [
        ["model", "epochs", *(heading for heading, _ in COLUMNS.values())],
        *(
            [row.model, f"{row.epochs:.1f}"]
            + [
                _beside(getattr(row.ours, name), getattr(row.published, name), decimals)
                for name, (_, decimals) in COLUMNS.items()
            ]
            for row in rows
        ),
    ]


def _beside(ours: float, published: float | None, decimals: int = 1) -> str:
    return f"{ours:.{decimals}f}" + ("" if published is None else f" ({published})")


def _markdown(rows: list[Row], title: str, notes: list[str]) -> str:
    classes = list(rows[0].class_ap)
    ap50 = (
        [
            row.model,
            *(_beside(row.ours.class_ap50[name], row.published.class_ap50.get(name)) for name in classes),
        ]
        for row in rows
    )
    ap = ([row.model, *(f"{row.class_ap[name]:.1f}" for name in classes)] for row in rows)
    parts = (
        f"# {title}",
        _grid(*main_table(rows)),
        "\n".join(f"- {_escaped(note)}" for note in notes),
        "## AP50 by class",
        _grid(["model", *classes], *ap50),
        "## AP by class",
        _grid(["model", *classes], *ap),
        f"![Accuracy against latency]({PLOT})",
    )
    return "\n\n".join(parts) + "\n"


def _grid(headings: list[str], *lines: Iterable[str]) -> str:
    rule = ["---", *["--:"] * (len(headings) - 1)]
    return "\n".join(f"| {' | '.join(map(_escaped, cells))} |" for cells in (headings, rule, *lines))


def _escaped(text: str) -> str:
    """Class and file names are users' text: they must not become markup."""
    return re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", " ".join(text.split()))


def _record(row: Row) -> dict[str, str | float | None]:
    record: dict[str, str | float | None] = {"model": row.model, "epochs": round(row.epochs, 2)}
    for name in COLUMNS:
        record |= {name: round(getattr(row.ours, name), 3), f"published_{name}": getattr(row.published, name)}
    for name, ap in row.class_ap.items():
        record |= {
            text_cell(f"{name} ap"): round(ap, 3),
            text_cell(f"{name} ap50"): round(row.ours.class_ap50[name], 3),
        }
        if name in row.published.class_ap50:
            record[f"published {name} ap50"] = row.published.class_ap50[name]
    return record


def _plot(rows: list[Row], title: str, path: Path) -> None:
    """Ours and the paper's in two panels, as neither the data nor the hardware is the same."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 4.6), layout="constrained")
    panels = figure.subplots(1, 2)
    for number, row in enumerate(rows):
        style = {
            "color": f"C{number % 10}",
            "marker": "os^"[number // 10 % 3],
            "markersize": 8,
            "linestyle": "",
        }
        panels[0].plot(row.ours.latency_ms, row.ours.ap, label=row.model, **style)
        if row.published.ap is not None:
            panels[1].plot(row.published.latency_ms, row.published.ap, **style)
    for axes, name in zip(panels, ("Measured", "Published"), strict=True):
        axes.set(title=name, xlabel="latency, ms", ylabel="AP, %")
        axes.grid(alpha=0.3)
    figure.suptitle(title)
    figure.legend(loc="outside right center", fontsize="small", frameon=False)
    figure.savefig(path, dpi=110)
