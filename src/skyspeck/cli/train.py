"""`skyspeck train`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from skyspeck.cli import options
from skyspeck.cli.console import progress_bar, results


def command(
    data: options.Data,
    val: options.Val = None,
    model: Annotated[
        str,
        Option(
            metavar="M", help="What to start from: a bundled model, a .safetensors file, or an architecture."
        ),
    ] = "aerial",
    minutes: options.Minutes = None,
    epochs: options.Epochs = None,
    out: options.Out = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on with the run in --out, or the latest one.")
    ] = False,
    overwrite: options.Overwrite = False,
    recipe: Annotated[
        str | None, Option(metavar="R", help="speck, msf-yolo or yolofly. Default: the model's own.")
    ] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change a setting of the recipe.")
    ] = None,
    teacher: Annotated[
        Path | None, Option(metavar="M", help="A larger model of the same classes to learn from as well.")
    ] = None,
    terms: Annotated[
        str | None, Option(metavar="TEXT", help="The data's terms of use, to be written in the card.")
    ] = None,
    ground_resolution: Annotated[
        float | None,
        Option(metavar="X", help="Typical metres a pixel in the images. It guides --scale auto later."),
    ] = None,
    device: Annotated[str, Option(metavar="D", help="auto, cpu or cuda.")] = "auto",
) -> None:
    """Train a model on labelled images."""
    from skyspeck.jobs.train import train

    with progress_bar() as progress:
        trained = train(
            data,
            val=val,
            model=model,
            minutes=minutes,
            epochs=epochs,
            out=out,
            resume=resume,
            overwrite=overwrite,
            recipe=recipe,
            settings=dict(setting.partition("=")[::2] for setting in settings or ()),
            teacher=teacher,
            terms=terms,
            ground_resolution=ground_resolution,
            device=device,
            progress=progress,
        )
    results.print(trained.model, soft_wrap=True)
    if not trained.finished:
        raise Exit(130)
