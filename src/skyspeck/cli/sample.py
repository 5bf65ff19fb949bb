"""skyspeck sample"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skyspeck.cli import options
from skyspeck.cli.console import progress_bar, results


def command(
    out: Annotated[Path, Argument(metavar="DIR", help="Folder for the photos and their ground truth.")],
    lines: Annotated[int, Option(metavar="N", help="Flight lines.")] = 2,
    photos: Annotated[int, Option(metavar="N", help="Photos on each line.")] = 3,
    seed: Annotated[int, Option(metavar="N", help="Another number gives another scene.")] = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Render a small made-up flight, to try the commands on."""
    from skyspeck.jobs.sample import sample

    with progress_bar() as progress:
        made = sample(out, lines=lines, photos=photos, seed=seed, overwrite=overwrite, progress=progress)
    results.print(f"rendered photos: {len(made.photos)}; vehicles: {made.objects}; in {out}")
