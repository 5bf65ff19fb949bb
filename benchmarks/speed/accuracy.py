"""What speed costs in accuracy: INT8 against float, and AP against latency at several scales."""

from functools import partial

from bench import ENGINES, print_table
from matplotlib.figure import Figure
from race import FRAMES, FULL, INT8, REDUCED, ours, peer, race

import skyspeck
from skyspeck.core.progress import silent
from skyspeck.datasets.load import load_dataset
from skyspeck.nn.checkpoint import load_model
from skyspeck.nn.export.accuracy import measure_changes
from skyspeck.nn.export.graph import trace
from skyspeck.runtime.formats import find_model
from skyspeck.runtime.models import open_model
from skyspeck.runtime.onnx_runner import OnnxRunner
from skyspeck.scoring.published import PAPERS

SCALES = (0.5, 1, "auto", "thorough")
PLOT = "accuracy-latency.png"


def int8(bench):
    """The file that users run against the float weights that it was made from."""
    weights = load_model(find_model(bench.model, prefer="torch")[0])
    exact = OnnxRunner(trace(*weights).SerializeToString())  # gives torch's results, sooner
    dataset = load_dataset(bench.visdrone("val"))
    changes = measure_changes(exact, open_model(bench.model, "cpu"), dataset, silent)
    rows = [
        (
            size,
            f"{change.original.objects:,}",
            *(
                f"{100 * figure:.2f}"
                for figure in (
                    change.original.ap,
                    change.export.ap,
                    change.original.recall,
                    change.export.recall,
                )
            ),
        )
        for size, change in changes.items()
    ]
    print_table(("size, px", "objects", "float AP", "INT8 AP", "float recall", "INT8 recall"), rows)


def report(bench):
    points = [*((bench.model, scale) for scale in SCALES), *((model, "auto") for model in bench.others)]
    setups = {
        (device, model, scale): ours(bench, device, model=model, scale=scale)
        for device in ENGINES
        for model, scale in points
    }
    setups |= {size: peer(bench, "yolo11n", INT8, size) for size in (REDUCED, FULL)}
    ms = {name: result.ms for name, result in race(bench, setups, bench.frames(FRAMES)).items()}
    evaluate = partial(skyspeck.evaluate, bench.visdrone("val"), protocol="coco", device="cpu", save=False)
    aps = {(model, scale): 100 * evaluate(model=model, scale=scale).ap for model, scale in points}
    rows = [
        (*point, f"{ap:.1f}", *(f"{ms[device, *point]:.1f}" for device in ENGINES))
        for point, ap in aps.items()
    ]
    print_table(("model", "`--scale`", "AP", *(f"{engine}, ms" for engine in ENGINES.values())), rows)
    print(f"yolo11n, {INT8}: {ms[REDUCED]:.1f} ms at 640, {ms[FULL]:.1f} ms at full resolution")
    print(f"\n![AP against milliseconds a frame]({PLOT})")
    plot(ms, aps).savefig(bench.work / PLOT, dpi=110)


def plot(ms, aps):
    figure = Figure((7.5, 4.6), layout="constrained")
    axes = figure.subplots()
    for model in dict.fromkeys(model for model, _ in aps):
        points = [point for point in aps if point[0] == model]
        for device, engine in ENGINES.items():
            times = [ms[device, *point] for point in points]
            axes.plot(times, [aps[point] for point in points], "o-", label=f"skyspeck {model}, {engine}")
    for (model, scale), ap in aps.items():
        place = ms["cpu", model, scale], ap
        axes.annotate(f"scale {scale}", place, (6, -11), textcoords="offset points", fontsize=8)
    published = PAPERS["msf-yolo"].rows["yolo11n"].ap
    label = f"YOLO11n at 640, {INT8}\n(published AP, from the whole training set)"
    axes.plot(ms[REDUCED], published, "s", color="black", markerfacecolor="none", label=label)
    axes.axvline(
        ms[FULL], color="grey", linestyle=":", label=f"YOLO11n at full resolution, {INT8} (time only)"
    )
    axes.set(
        xlabel="milliseconds from a 1360x765 JPEG file to boxes", ylabel="AP on VisDrone val", xlim=0, ylim=0
    )
    axes.set_ylim(top=1.15 * max(published, *aps.values()))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=2, fontsize=8, frameon=False)
    return figure
