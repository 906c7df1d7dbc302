"""The command line. It holds no matching logic, and imports the heavy parts only once a command runs."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

import samewise
from samewise.cli import aliases, index, learning, matching, serving
from samewise.runtime.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    matching.join,
    matching.dedupe,
    matching.compare,
    serving.review,
    serving.serve,
    learning.train,
    learning.evaluate,
):
    app.command()(command)


@app.command("compile")
def _compile() -> None:
    """Compile for this machine now, as in an image, so that no later run waits for it."""
    from samewise.compiling import compile_kernels

    compile_kernels()


app.add_typer(index.app, name="index")
app.add_typer(aliases.app, name="aliases")


def _print_version(asked: bool) -> None:
    if asked:
        print(samewise.__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Tell which names, companies, addresses and records are the same thing."""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a kill cleans up as Ctrl-C does
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows gives a pipe or a file a code page that lacks most letters.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Importing Numba makes many objects and no garbage. Looking through them, then and at exit, slows a short run.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="samewise")
    except (InputError, OSError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
        print(f"samewise: {cause}", file=sys.stderr)
        # What could not be written must not be tried again when the interpreter exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(2)
