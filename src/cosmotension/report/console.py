"""Printing to the terminal, where users' text stays text: no markup and no control characters."""

import os
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import TextIO

MISSING = "–"

_UNLIMITED = 10_000
_NARROWEST_PROSE = 24


def printable(text: object) -> str:
    """`text` with control characters spelt out, so that a name in a file cannot drive the terminal."""
    if str(text).isprintable():
        return str(text)
    return "".join(each if each.isprintable() or each == "\n" else repr(each)[1:-1] for each in str(text))


def emit(text: str, stream: TextIO | None = None) -> None:
    """A reader that has left, as `head` does, must not cost the report that is still to come."""
    stream = stream or sys.stdout
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(text: str = "") -> None:
    """A line, which a terminal gets broken between words."""
    line, width = printable(text), _width()
    if len(line) > width:
        indent = " " * (len(line) - len(line.lstrip()) + 2)
        line = textwrap.fill(
            line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        )
    emit(line)


def warn(warnings: Iterable[str]) -> None:
    """Each distinct warning, on standard error and after the results."""
    sys.stdout.flush()
    for warning in dict.fromkeys(warnings):
        emit(f"warning: {printable(warning)}", sys.stderr)


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]], *, title: str = "") -> None:
    """No number is cut short to fit a terminal: closing prose wraps, or else the columns come in parts."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table

    body = [[MISSING if cell is None else printable(cell) for cell in row] for row in rows]
    names = [printable(name) for name in header or ()]
    widths = [max(map(cell_len, column)) + 3 for column in zip(*filter(None, [names, *body]), strict=True)]
    room = _width() + 1 - sum(widths[:-1])
    wraps = room >= _NARROWEST_PROSE and not any("±" in row[-1] for row in body)
    # Every part begins with the columns that say what a row is.
    labels = 2 if names[1:2] in (["Prior"], ["Model"], ["Model, prior"]) else 1
    if title:
        say(title)
    for part in [range(len(widths))] if wraps else _parts(widths, labels):
        table = Table(show_header=bool(header), box=box.SIMPLE_HEAD, show_edge=False)
        for i in part:
            table.add_column(names[i] if names else "", overflow="fold")
        if wraps and widths:
            table.columns[-1].max_width = room - 3
        for row in body:
            table.add_row(*(row[i] for i in part))
        console = Console(markup=False, emoji=False, highlight=False, width=_UNLIMITED)
        with console.capture() as captured:
            console.print(table)
        emit(captured.get())


def _parts(widths: Sequence[int], labels: int) -> list[list[int]]:
    """The columns, in groups that fit."""
    parts = [list(range(min(labels + 1, len(widths))))]
    for column in range(labels + 1, len(widths)):
        if sum(widths[i] for i in (*parts[-1], column)) > _width() + 1:
            parts.append(list(range(labels)))
        parts[-1].append(column)
    return parts


def _width() -> int:
    """The terminal's width. A file or a pipe has no limit."""
    return (sys.stdout.isatty() and os.get_terminal_size(sys.stdout.fileno()).columns) or _UNLIMITED
