"""The `cosmotension` command. Each command imports its science when it runs, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

import cosmotension
from cosmotension.cli.cluster import cluster
from cosmotension.cli.compare import compare
from cosmotension.cli.datasets import datasets
from cosmotension.cli.run import run
from cosmotension.cli.stats import stats
from cosmotension.core.errors import InputError
from cosmotension.report.console import printable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(run)
app.command()(compare)
app.command()(stats)
app.command()(cluster)
app.command()(datasets)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"cosmotension {cosmotension.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Do these datasets agree? The tension statistics of Handley & Lemos (2019).

    Try: cosmotension run hubble
    """


def main(arguments: list[str] | None = None) -> None:
    """Exit 0 for any result, 2 for bad input and 130 for Ctrl-C."""
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(50_000)  # collecting after every 700 objects costs a report a tenth of its time
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every locale has σ
    atexit.register(gc.freeze)  # so that Python does not search every module for garbage as it stops
    if arguments[:1] != ["run"]:
        sys.exit(_status(lambda: app(arguments, prog_name="cosmotension")))

    from cosmotension.studies.workers import lead_mpi_job, under_mpi

    def lead(ranks: object = None) -> int:
        return _status(lambda: app(arguments, prog_name="cosmotension", obj=ranks))

    _reserve_standard_output()
    # Only rank 0 reads the arguments and the study, so that a mistake is reported once.
    sys.exit(_status(lambda: lead_mpi_job(lead)) if under_mpi() else lead())


def _status(command: Callable[[], int]) -> int:
    try:
        return command()
    except SystemExit as stop:
        return int(stop.code or 0)
    except (InputError, OSError, MemoryError) as error:
        print(f"error: {printable(str(error) or 'out of memory.')}", file=sys.stderr)
        return 2


def _reserve_standard_output() -> None:
    """Send what workers and compiled code print to standard error, so that it stays out of the results."""
    if (real := sys.__stdout__) and real is sys.stdout:
        sys.stdout = os.fdopen(os.dup(1), "w", encoding=real.encoding, errors=real.errors)
        os.dup2(2, 1)
