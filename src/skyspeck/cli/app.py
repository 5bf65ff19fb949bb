"""The `skyspeck` command."""

import importlib
import logging
import sys
from typing import Annotated

import typer

from skyspeck import __version__
from skyspeck.cli.console import MessageHandler, print_message
from skyspeck.core.errors import SkyspeckError

# Each is a module of this package with a function `command`, which imports its job only when it runs.
COMMANDS = "detect track survey locate train eval check convert export info ablate compare missed sample"

# Plain help fits any terminal and can be searched; the boxed kind cuts option names short.
app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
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
        status = app(sys.argv[1:] or ["--help"], prog_name="skyspeck", standalone_mode=False)
    except (SkyspeckError, typer.TyperException, OSError) as error:
        print_message(f"error: {_cause(error)}", style="red")
        status = 2
    sys.exit(status)


def _cause(error: Exception) -> str:
    if isinstance(error, typer.TyperException):  # a mistake in the call
        context = getattr(error, "ctx", None)
        return f"{error.format_message()} (see {context.command_path if context else 'skyspeck'} --help)"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
