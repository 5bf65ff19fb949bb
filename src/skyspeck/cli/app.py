"""The `skyspeck` command."""

import importlib
import logging
import sys
from typing import Annotated

import typer

from skyspeck import __version__
from skyspeck.cli.console import MessageHandler, messages
from skyspeck.core.errors import SkyspeckError

# Each is a module of this package with a function `command`, which imports its job only when it runs.
COMMANDS = "detect track survey locate train eval check convert export info ablate compare missed sample"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for name in COMMANDS.split():
    app.command(name)(importlib.import_module(f"skyspeck.cli.{name}").command)


def show_version(asked: bool) -> None:
    if asked:
        print(f"skyspeck {__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=show_version, help="Print the version.")
    ] = False,
) -> None:
    """Find, track and map small objects in drone imagery."""


def main() -> None:
    """Exit status: 0 done, 1 done but some input failed, 2 nothing done."""
    logger = logging.getLogger("skyspeck")
    logger.handlers, logger.propagate = [MessageHandler()], False
    logger.setLevel(logging.INFO)
    try:
        app()
    except (SkyspeckError, OSError) as error:
        messages.print(f"error: {error}", style="red")
        sys.exit(2)
