"""skyspeck missed"""

from typing import Annotated

from typer import Option

from skyspeck.cli.console import print_json, progress_bar, results
from skyspeck.cli.options import Conf, Data, Device, Json
from skyspeck.cli.tables import print_table


def command(
    data: Data,
    model: Annotated[
        list[str] | None,
        Option(metavar="M", help="A bundled model or a file; repeat it to compare. Default: aerial."),
    ] = None,
    ground_resolution: Annotated[float, Option(metavar="METRES", help="Ground that a pixel covers.")] = 0.05,
    images: Annotated[
        int, Option(metavar="N", help="How many stills to fly over, spread evenly through DATA.")
    ] = 10,
    fps: Annotated[float, Option(metavar="N", help="Frames that the camera takes a second.")] = 30.0,
    latency: Annotated[
        list[float] | None, Option(metavar="MS", help="One for each model. Default: measured here.")
    ] = None,
    slowdown: Annotated[
        float, Option(metavar="X", help="Multiply each latency, as for a slower computer on board.")
    ] = 1.0,
    conf: Conf = None,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Count the targets that models miss in simulated flights.

    MS is the share missed at 5 m/s, and MF at 19 m/s.
    """
    from skyspeck.jobs.missed import missed

    with progress_bar() as progress:
        result = missed(
            data,
            model=model or "aerial",
            ground_resolution=ground_resolution,
            images=images,
            fps=fps,
            latency=latency or (),
            slowdown=slowdown,
            conf=conf,
            device=device,
            progress=progress,
        )
    if json:
        return print_json(result.to_json())
    results.print(
        f"Simulated flight over {result.images} stills with {result.models[0].slow.targets:,} targets, "
        f"at {ground_resolution:g} m a pixel and {fps:g} frames a second"
    )
    rows = []
    for row in result.models:
        looks, frames = row.slow.looks + row.fast.looks, row.slow.frames + row.fast.frames
        false_alarms = (row.slow.false_alarms + row.fast.false_alarms) / looks
        shares = (f"{share:.1%}" for share in (looks / frames, row.ms, row.mf))
        rows.append((row.model, float(row.latency_ms), *shares, f"{false_alarms:.2f}"))
    print_table(("model", "latency, ms", "frames seen", "MS", "MF", "false alarms a frame"), rows)
