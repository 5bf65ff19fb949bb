"""`skyspeck ablate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from skyspeck.cli import options
from skyspeck.cli.console import messages, progress_bar, results


def command(
    paper: Annotated[str, Argument(metavar="PAPER", help="msf-yolo or yolofly.")],
    data: options.Data,
    val: options.Val = None,
    test: Annotated[
        Path | None, Option(metavar="DATA", help="Data to score on. Default: the validation data.")
    ] = None,
    minutes: Annotated[float | None, Option(metavar="N", help="Budget in minutes, for each row.")] = None,
    epochs: Annotated[
        float | None, Option(metavar="N", help="Budget in epochs, for each row. Default: the paper's.")
    ] = None,
    rows: Annotated[
        str | None, Option(metavar="A,B", help="These models, in place of the paper's rows.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Folder for the results. Default: runs/ablate-PAPER.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Train the rows anew.")] = False,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Change the recipe of every row.")
    ] = None,
    protocol: Annotated[str, Option(metavar="P", help="coco, visdrone, voc or dota.")] = "coco",
    device: Annotated[str, Option(metavar="D", help="auto, cpu or cuda.")] = "auto",
) -> None:
    """Train the rows of a paper's ablation, and write its table.

    The published figures stand beside ours. Run the same command again to go on where it stopped.
    """
    from skyspeck.jobs.ablate import ablate
    from skyspeck.output.ablation import main_table

    changes = dict(setting.partition("=")[::2] for setting in settings or ())
    with progress_bar() as progress:
        ablation = ablate(
            paper,
            data,
            val=val,
            test=test,
            minutes=minutes,
            epochs=epochs,
            rows=rows,
            out=out,
            overwrite=overwrite,
            settings=changes,
            protocol=protocol,
            device=device,
            progress=progress,
        )
    if ablation.rows:
        lines = main_table(ablation.rows)
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for cells in lines:
            results.print("  ".join(map(str.ljust, cells, widths, strict=True)).rstrip(), soft_wrap=True)
        messages.print(f"Figures in brackets are published. Tables and plot in {ablation.folder}")
    if not ablation.finished:
        raise Exit(130)
