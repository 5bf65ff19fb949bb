"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[Path, Argument(metavar="DATA", help="A labelled data set: its folder or its index file.")]
Val = Annotated[
    Path | None,
    Option(metavar="DATA", help="Validation data. Default: DATA's own, else a slice split by clip."),
]
Model = Annotated[str, Option(metavar="M", help="aerial, thermal, a model's file or a run's folder.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="Folder for the results. Default: a new one under runs/.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace results that are already in --out.")]
Conf = Annotated[
    float | None, Option(metavar="C", min=0, max=1, help="Lowest score to keep. Default: the model's own.")
]
Classes = Annotated[str | None, Option(metavar="A,B", help="Keep only these classes.")]
Scale = Annotated[
    str,
    Option(
        metavar="auto|X",
        help="Resize the source by X before detection. thorough tries more scales than auto.",
    ),
]
Device = Annotated[
    str,
    Option(metavar="D", help="Where the network runs: cpu, openvino, cuda... auto is the fastest present."),
]
Minutes = Annotated[float | None, Option(metavar="N", help="Budget in minutes, for the whole command.")]
Epochs = Annotated[float | None, Option(metavar="N", help="Budget in passes over the data.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
