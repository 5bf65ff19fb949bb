"""skyspeck convert"""

from typing import Annotated

from typer import Exit, Option

from skyspeck.cli import options
from skyspeck.cli.console import messages, progress_bar


def command(
    data: options.Data,
    to: Annotated[str, Option(metavar="yolo|coco|voc", help="The format to write.")],
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Copy a labelled data set into another format."""
    from skyspeck.jobs.convert import convert

    with progress_bar() as progress:
        result = convert(data, to, out, overwrite=overwrite, progress=progress)
    for loss in result.losses:
        messages.print(f"not carried over: {loss}")
    messages.print(f"{result.images:,} images and {result.objects:,} objects are in {result.folder} as {to}")
    if result.failures:
        raise Exit(1)
