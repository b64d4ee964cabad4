"""Printing to the terminal, where users' text stays text: no markup and no control characters."""

import sys
from collections.abc import Iterable, Sequence

MISSING = "–"


def printable(text: object) -> str:
    """`text` with control characters spelt out, so that a name in a file cannot drive the terminal."""
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in str(text))


def say(text: str = "") -> None:
    print(printable(text))


def warn(warnings: Iterable[str]) -> None:
    """Each distinct warning, on standard error and after the results."""
    sys.stdout.flush()
    for warning in dict.fromkeys(warnings):
        print(f"warning: {printable(warning)}", file=sys.stderr)


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]], *, title: str = "") -> None:
    """A table as wide as it needs to be: a number is never cut short to fit a window."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    if title:
        say(title)
    table = Table(
        *map(printable, header or ()), show_header=bool(header), box=box.SIMPLE_HEAD, show_edge=False
    )
    for row in rows:
        table.add_row(*(MISSING if cell is None else printable(cell) for cell in row))
    Console(markup=False, emoji=False, highlight=False, width=1000).print(table)
    say()
