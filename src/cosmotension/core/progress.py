"""Progress bars, on standard error and only where someone can watch them."""

import importlib.util
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress, ProgressColumn

Item = TypeVar("Item")


def is_watched() -> bool:
    if "ipykernel" in sys.modules:
        return importlib.util.find_spec("ipywidgets") is not None  # which Rich draws with in a notebook
    return bool(sys.stderr and sys.stderr.isatty())


def bar(*extra: "str | ProgressColumn") -> "Progress":
    """A bar that goes away when it is done, with the `extra` columns before its clock."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), *extra, TimeElapsedColumn()
    console = Console(stderr=True)
    return Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not is_watched()
    )


def counted(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """The items, under a bar that counts them."""
    with bar("{task.completed:.0f} of {task.total}") as shown:
        yield from shown.track(items, total, description=description)
