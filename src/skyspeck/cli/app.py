"""The `skyspeck` command."""

import importlib
import io
import logging
import signal
import sys
import traceback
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
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot hold every name
        sys.stdout.reconfigure(errors="backslashreplace")
    # A scheduler's SIGTERM is taken for Ctrl-C, so that scratch files are cleared away.
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="skyspeck", standalone_mode=False)
    except Exception as error:
        if not (cause := _cause(error)):
            raise
        print_message(f"error: {cause}", style="red")
        status = 2
    finally:
        signal.signal(signal.SIGTERM, usual)
    sys.exit(status)


def _cause(error: Exception) -> str | None:
    """One line for what a user can mend; None for a fault of ours, which keeps its traceback."""
    if isinstance(error, typer.TyperException):  # a mistake in the call
        context = getattr(error, "ctx", None)
        return f"{error.format_message()} (see {context.command_path if context else 'skyspeck'} --help)"
    if isinstance(error, MemoryError):
        return "out of memory"
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    modules = (frame.f_globals.get("__spec__") for frame in frames if frame.f_code.co_name == "<module>")
    importing = [module.name.partition(".")[0] for module in modules if module]
    if importing and importing[-1] != "skyspeck":
        # Such as a torchvision built for another torch, or an OpenCV that needs a display's libraries.
        reason = " ".join(str(error).split())
        return f"{importing[-1]} is installed but does not load, so install it again: {reason}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, SkyspeckError | OSError) else None
