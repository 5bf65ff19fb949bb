"""A score as pictures: precision against recall, confusions, and recall against size."""

from pathlib import Path

import matplotlib
import numpy as np
from anyascii import anyascii
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skyspeck.scoring.curves import DRAWN_RECALLS
from skyspeck.scoring.mistakes import Mistakes
from skyspeck.scoring.score import Score

MOST_CLASSES = 20  # the commonest are drawn; more could not be told apart
SIZE_EDGES = 2 ** np.arange(2, 10.5, 0.5)  # 4 to 1,024 pixels; the outer bins take what lies beyond
BEYOND_THE_FONT = "\u0530"  # matplotlib's own font covers Latin, Greek and Cyrillic


def save_plots(folder: Path, score: Score, mistakes: Mistakes) -> None:
    plots = {"precision-recall.png": _curves, "confusion.png": _confusion, "recall-by-size.png": _sizes}
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        for name, plot in plots.items():
            figure = Figure(figsize=(8, 6.4) if plot is _confusion else (8, 4.8), layout="constrained")
            plot(figure.subplots(), score, mistakes)
            figure.savefig(folder / name, dpi=120)


def _curves(axes: Axes, score: Score, mistakes: Mistakes) -> None:
    names = sorted(score.per_class, key=lambda name: -score.per_class[name].objects)[:MOST_CLASSES]
    lines = [
        axes.plot(DRAWN_RECALLS, score.curves[name], "-" if index < 10 else "--", linewidth=1.3)[0]
        for index, name in enumerate(names)
    ]
    texts = [f" {_legible(name)}  {100 * score.per_class[name].ap50:.1f}" for name in names]
    axes.legend(lines, texts, title="AP50", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    title = f"Precision against recall at IoU 0.5: AP50 {100 * score.ap50:.1f} ({score.protocol} protocol)"
    axes.set(title=title, xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.grid(alpha=0.3)


def _confusion(axes: Axes, score: Score, mistakes: Mistakes) -> None:
    counts = mistakes.confusion()
    totals = counts.sum(axis=1)
    involved = (totals + counts.sum(axis=0))[:-1]
    shown = [*sorted(each for each in np.argsort(-involved)[:MOST_CLASSES] if involved[each]), -1]
    counts, totals = counts[np.ix_(shown, shown)], totals[shown]
    shares = counts / totals.clip(min=1)[:, None]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        size = 8 if len(shown) < 14 else 6
        text = axes.text(
            column, row, f"{counts[row, column]:,}", ha="center", va="center", color=colour, size=size
        )
        text.set_in_layout(False)
    names = [_legible(score.dataset.classes[each]) for each in shown[:-1]]
    axes.set_xticks(range(len(shown)), [*names, "(missed)"], rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(shown)), [*names, "(background)"])
    title = f"Confusions from confidence {score.best_threshold:.2f}, shaded by share of the row"
    axes.set(title=title, xlabel="detected as", ylabel="labelled as")


def _sizes(axes: Axes, score: Score, mistakes: Mistakes) -> None:
    objects, found, reachable = mistakes.by_size(SIZE_EDGES)
    held = objects > 0
    middles = np.sqrt(SIZE_EDGES[:-1] * SIZE_EDGES[1:])[held]
    bars = axes.twinx()
    bars.bar(
        SIZE_EDGES[:-1][held], objects[held], np.diff(SIZE_EDGES)[held], align="edge", color="0.88", ec="w"
    )
    bars.set_ylabel("objects (bars)")
    axes.set_zorder(1)
    axes.patch.set_visible(False)
    axes.plot(middles, found[held] / objects[held], "o-", label=f"from confidence {score.best_threshold:.2f}")
    axes.plot(middles, reachable[held] / objects[held], "o--", label="at any confidence")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    size = "object size in pixels (square root of the area)"
    axes.set(title="Recall against size at IoU 0.5", xlabel=size, ylabel="recall", ylim=(0, 1.02))
    axes.legend(frameon=False)


def _legible(name: str) -> str:
    return (name if max(name, default="") < BEYOND_THE_FONT else anyascii(name))[:28]
