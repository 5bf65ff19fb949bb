"""`skyspeck compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from skyspeck.cli import options
from skyspeck.cli.console import messages, progress_bar, results


def command(
    first: Annotated[
        str, Argument(metavar="A", help="The model on the left: a bundled model, a file or a run's folder.")
    ],
    second: Annotated[str, Argument(metavar="B", help="The model on the right.")],
    sources: Annotated[list[Path], Argument(metavar="SOURCE", help="Photos, GeoTIFFs, or folders of them.")],
    out: options.Out = None,
    conf: options.Conf = None,
    classes: options.Classes = None,
    scale: options.Scale = "auto",
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
) -> None:
    """Draw two models' results side by side.

    A ring marks what only one of them finds.
    """
    from skyspeck.jobs.compare import compare

    with progress_bar() as progress:
        compared = compare(
            first,
            second,
            sources,
            out=out,
            conf=conf,
            classes=classes,
            scale=scale,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    _, *columns = zip(*compared.images, strict=True)
    for model, boxes, alone in zip((first, second), columns[:2], columns[2:], strict=True):
        results.print(
            f"{model}: {sum(boxes):,} boxes, {sum(alone):,} where the other has none", soft_wrap=True
        )
    messages.print(f"images: {len(compared.images):,}; results in {compared.folder}")
    if compared.failures:
        raise Exit(1)
