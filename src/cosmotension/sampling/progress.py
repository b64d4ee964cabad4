"""A progress bar on standard error, shown only on a terminal or in a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Show = Callable[[str, float, int], None]


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Show]:
    """Yields a function of the stage's name, the share of it done, and the likelihood calls so far."""
    if not wanted or not ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
        yield lambda stage, share, calls: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), "{task.fields[calls]:,} calls"
    console = Console(stderr=True)
    with Progress(
        *columns, TimeElapsedColumn(), console=console, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Drawing from the prior", total=1.001, calls=0)  # at the total, the clock stops
        yield lambda stage, share, calls: bar.update(
            task, description=stage, completed=min(share, 1), calls=calls
        )
