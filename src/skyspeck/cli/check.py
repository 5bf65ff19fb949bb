"""skyspeck check"""

from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from skyspeck.cli import options
from skyspeck.cli.console import print_json, progress_bar, results
from skyspeck.cli.tables import print_table

if TYPE_CHECKING:
    from skyspeck.datasets.audit import Audit

SHOWN_OF_A_KIND = 10


def command(
    data: options.Data,
    out: options.Out = None,
    save: Annotated[bool, Option(help="Write the report and a contact sheet.")] = True,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Count what a labelled data set holds, and list its problems."""
    from skyspeck.jobs.check import check

    with progress_bar() as progress:
        report = check(data, out=out, save=save, overwrite=overwrite, progress=progress)
    if json:
        print_json(report.to_json())
    else:
        _print_counts(report)
        _print_problems(report)
    if any(problem.effect != "noted" for problem in report.problems):
        raise Exit(1)


def _print_counts(report: Audit) -> None:
    results.print(f"{report.format}: {report.images:,} images, {report.objects:,} objects\n", style="bold")
    splits, total = report.splits, max(report.objects, 1)
    print_table(
        ("split", "images", "empty", "objects", "difficult", "ignored regions"),
        (
            (name, each.images, each.empty_images, each.objects, each.difficult, each.ignored)
            for name, each in splits.items()
        ),
    )
    print_table(
        ("class", *splits, "% of objects", "median pixels"),
        (
            (
                name,
                *(each.classes[name] for each in splits.values()),
                100 * count / total,
                report.median_sizes.get(name, ""),
            )
            for name, count in report.classes.items()
        ),
    )
    sizes = ((name, count, 100 * count / total) for name, count in report.sizes.items())
    print_table(("size in pixels", "objects", "%"), sizes)
    if report.view and report.objects:
        small, median, large = report.view.object_sizes
        scale, frames = report.view.scale, report.view.frame_size
        results.print(f"Training will use scale {scale:g}, with frames of about {frames:,} pixels.")
        results.print(
            f"90% of objects will be {small:.0f} to {large:.0f} pixels, and the median {median:.0f}.\n"
        )


def _print_problems(report: Audit) -> None:
    kinds = defaultdict(list)
    for problem in report.problems:
        kinds[problem.kind].append(problem)
    results.print(f"problems: {len(report.problems):,}" if kinds else "no problems", style="bold")
    for kind, problems in kinds.items():
        for problem in problems[:SHOWN_OF_A_KIND]:
            results.print(str(problem), style=None if problem.effect == "noted" else "red", soft_wrap=True)
        if len(problems) > SHOWN_OF_A_KIND:
            results.print(f"... {kind}: {len(problems) - SHOWN_OF_A_KIND:,} more, which --json lists")
