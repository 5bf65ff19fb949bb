"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[Path, Argument(help="A labelled data set: its folder or its index file.")]
Val = Annotated[Path | None, Option(help="Validation data. Default: DATA's own, else a slice split by clip.")]
Model = Annotated[str, Option(help="A bundled model (aerial, thermal) or a model file.")]
Out = Annotated[Path | None, Option(help="Folder for the results. Default: a new one under runs/.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace results that are already in --out.")]
Conf = Annotated[float | None, Option(min=0, max=1, help="Lowest score to keep. Default: the model's own.")]
Classes = Annotated[str | None, Option(metavar="A,B", help="Keep only these classes.")]
Scale = Annotated[str, Option(metavar="auto|X", help="Resize the source by X before detection.")]
Device = Annotated[str, Option(help="Where the network runs. Default: the fastest way present.")]
Minutes = Annotated[float | None, Option(help="Budget in minutes, for the whole command.")]
Epochs = Annotated[float | None, Option(help="Budget in passes over the data.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
