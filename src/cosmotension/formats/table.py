"""The one reader of numeric text tables.

NumPy converts a block of lines at a time. A block that it rejects is read again in Python, which knows
Fortran's exponents and empty cells, and can name the line that is wrong.
"""

import csv
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from cosmotension.core.arrays import Bools, Floats, Ints, read_only, take_columns, take_rows
from cosmotension.core.errors import InputError
from cosmotension.core.notes import Note
from cosmotension.formats import tuning
from cosmotension.formats.text import is_number, number, opened, unpacked_name, words

MISSING = ("", "na", "n/a", "null", "none", "--")
"""What programs write in a cell that has no value."""
BAD_LOG_L = "the likelihood is NaN or infinite. Mend or remove the line"
BAD_WEIGHT = "the weight is negative or not finite"
SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|VALUE!|NUM!|NULL!|REF!|NAME\?)")  # which is not a comment


@dataclass(frozen=True)
class Layout:
    """Where a file's rows begin, and how they divide into cells."""

    skip: int = 0
    """The number of lines above the rows that are not comments."""
    separator: str | None = None
    """By default the first row shows it."""
    text_columns: Collection[int] = ()
    """Columns that need not hold numbers."""


@dataclass(frozen=True)
class TextTable:
    """The rows of a file. Some columns are in memory, and `load` fetches the others."""

    path: Path
    layout: Layout
    width: int
    columns: tuple[int, ...]
    """Which of the file's columns `values` holds."""
    values: Floats
    first_row: tuple[float, ...]
    trailer: tuple[str, ...]
    """The comments below the first row."""
    warnings: tuple[Note, ...]
    version: tuple[int, int]
    """The file's size and time of last change, when it was read."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, column: int) -> Floats:
        return self.load([column])[:, 0]

    def load(self, columns: Sequence[int], rows: Ints | None = None) -> Floats:
        """These columns of the same rows or of some of them, from a file that may have grown since."""
        if not len(self if rows is None else rows):
            return np.empty((0, len(columns)))
        columns = [column % self.width for column in columns]
        if set(columns) <= set(self.columns):
            return take_columns(
                take_rows(self.values, rows), [self.columns.index(column) for column in columns]
            )
        witnesses = () if _version(self.path) == self.version else self.columns
        if rows is not None and not witnesses and len(rows) < tuning.FEW_ROWS * len(self):
            chosen, places = np.unique(rows, return_inverse=True)
            return read_table(self.path, columns, self.layout, rows=chosen).load(columns, places)
        again = read_table(self.path, [*columns, *witnesses], self.layout)
        if witnesses and not np.array_equal(again.load(witnesses)[: len(self)], self.values, equal_nan=True):
            raise InputError(f"{self.path} has been rewritten since it was read. Read the run again.")
        return take_rows(again.load(columns)[: len(self)], rows)

    def refuse(self, bad: Bools, cause: str) -> None:
        """Raise an error that names the line of the first bad row, if there is one."""
        if bad.any():
            with opened(self.path) as stream:
                lines = islice(enumerate(stream, 1), self.layout.skip, None)
                rows = (count for count, line in lines if _holds_data(line))
                line = next(islice(rows, int(bad.argmax()), None), "?")
            raise InputError(f"{self.path}, line {line}: {cause}.")

    def log_l(self, column: int, factor: float = 1.0) -> Floats:
        """A column that is log L when multiplied by `factor`."""
        log_l = factor * self[column]
        self.refuse(~(log_l < np.inf), BAD_LOG_L)
        return log_l

    def weights(self, column: int) -> Floats:
        """A column of weights."""
        weights = self[column]
        self.refuse(~((weights >= 0) & (weights < np.inf)), BAD_WEIGHT)
        return weights

    def expect_width(self, width: int, source: str) -> None:
        """Refuse rows that do not have the number of columns that `source` implies."""
        if len(self) and self.width != width:
            raise InputError(
                f"{self.path} has {self.width} columns, but {source} implies {width}. "
                "Check that both are whole and come from the same run."
            )


def read_table(
    path: Path,
    columns: Sequence[int],
    layout: Layout | None = None,
    *,
    may_be_empty: bool = False,
    rows: Ints | None = None,
) -> TextTable:
    """Read at least `columns`, of which negative ones count from the right; of all rows, or of sorted `rows`.

    A narrow table is read whole, which costs less than going through it again for its parameters, unless
    it is long and in fixed columns.
    """
    layout, version = layout or Layout(), _version(path)
    parser: _Parser | None = None
    parts, trailer, warnings, passed = [], [], [], 0
    with opened(path) as stream:
        for block in _blocks(path, stream, layout.skip):
            if block.is_last and (cut := _cut_short(block.lines, layout.separator)) is not None:
                text = f"{path}, line {block.start + cut}: the last line is cut short, and was left out."
                warnings.append(Note("line-cut-short", text))
                block = replace(block, text="\n".join([*block.lines[:cut], ""]))
            first_row = block.first_row()
            if not block.line_length and "#" in block.text:
                below = block.lines if parser else dropwhile(lambda line: not _holds_data(line), block.lines)
                trailer += [line for line in below if line.startswith("#")]
            if first_row is not None:
                parser = parser or _Parser(path, layout, columns, block, first_row)
                if rows is None:
                    parts.append(parser.parse(block))
                    continue
                places = block.row_places()
                own = rows[slice(*rows.searchsorted([passed, passed + len(places)]))] - passed
                passed += len(places)
                if len(own):
                    parts.append(parser.parse_lines(block, [places[row] for row in own.tolist()]))
    if parser is None and not may_be_empty:
        raise InputError(f"{path} has no complete row of numbers. Has the sampler written anything yet?")
    width, held, first = (parser.width, parser.wanted, parser.first_row) if parser else (0, (), ())
    values = read_only(np.concatenate(parts) if parts else np.empty((0, 0)))
    return TextTable(
        path.absolute(), layout, width, held, values, first, tuple(trailer), tuple(warnings), version
    )


def head(path: Path, is_header: Callable[[str], bool] = lambda line: False) -> tuple[list[str], str]:
    """The lines above a table's first row, which is the first that is mostly numbers; and that row."""
    above: list[str] = []
    size = 0
    with opened(path) as stream:
        while line := stream.readline(tuning.MAX_LINE_CHARACTERS):
            size += len(line)
            row = _uncommented(line).rstrip("\n")
            found = words(row)
            is_row = 2 * sum(map(is_number, found)) > len(found) and not is_header(row)
            if is_row or "\0" in line or size > tuning.MAX_LINE_CHARACTERS:
                return above, row
            above.append(line.rstrip("\n"))
    return above, ""


def first_rows(path: Path, layout: Layout, count: int) -> list[list[str]]:
    """The cells of the first few rows."""
    with opened(path) as stream:
        lines = iter(lambda: stream.readline(tuning.MAX_LINE_CHARACTERS), "")
        rows = filter(_holds_data, islice(lines, layout.skip, layout.skip + 100 * count))
        return [cells(row, layout.separator) for row in islice(rows, count)]


def cells(line: str, separator: str | None) -> list[str]:
    """A row's cells, without any comment."""
    return split_cells(_uncommented(line), separator)


def split_cells(line: str, separator: str | None) -> list[str]:
    """A line's cells, without their quotes. With no separator, white space divides them."""
    if separator is None:
        return line.replace('"', "").split()
    if '"' in line and len(line) < csv.field_size_limit():
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return [cell.strip() for cell in line.split(separator)]


def separator_of(row: str) -> str | None:
    """The semicolon or comma between a row's numbers. A decimal comma leaves spaces inside the cells."""
    for separator in ";,":
        found = cells(row, separator)
        if len(found) > 1 and all(len(cell.split()) < 2 for cell in found):
            return separator
    return None


@dataclass(frozen=True)
class _Block:
    """Whole lines of a file, of which the first has the number `start`."""

    text: str
    start: int
    is_last: bool

    @cached_property
    def lines(self) -> list[str]:
        """They end in an empty one, unless the file lacks its last newline."""
        return self.text.split("\n")

    @cached_property
    def line_length(self) -> int | None:
        """The length that every line has, if there is one and none is a comment."""
        length = self.text.find("\n") + 1
        if not length or len(self.text) % length or "#" in self.text:
            return None
        return None if self.text[length - 1 :: length].strip("\n") else length

    def count(self) -> int:
        return len(self.text) // self.line_length if self.line_length else len(self.lines) - 1

    def line(self, place: int) -> str:
        if length := self.line_length:
            return self.text[place * length : (place + 1) * length - 1]
        return self.lines[place]

    def row_places(self) -> Sequence[int]:
        """The lines that are rows. In fixed columns, all that end in a digit are."""
        if (length := self.line_length) and self.text[length - 2 :: length].isdigit():
            return range(self.count())
        return [i for i, line in enumerate(self.lines) if _holds_data(line)]

    def first_row(self) -> int | None:
        if self.line_length and _holds_data(self.text[: self.line_length]):
            return 0
        return next((i for i, line in enumerate(self.lines) if _holds_data(line)), None)


def _blocks(path: Path, stream: TextIO, skip: int) -> Iterator[_Block]:
    """Whole lines, a block at a time. The last block is a long one, so that it shows how rows end."""
    for _ in range(skip):
        stream.readline(tuning.MAX_LINE_CHARACTERS)
    start, text = skip + 1, stream.read(tuning.BLOCK_CHARACTERS)
    while text:
        rest = stream.readline(tuning.MAX_LINE_CHARACTERS)
        if len(rest) == tuning.MAX_LINE_CHARACTERS:
            line = start + text.count("\n")
            raise InputError(f"{path}, line {line}: it is over {len(rest):,} characters long.")
        text += rest
        following = stream.read(tuning.BLOCK_CHARACTERS)
        if len(following) < tuning.BLOCK_CHARACTERS:
            text, following = text + following, ""
        if "#" in text:
            text = SPREADSHEET_ERROR.sub("nan", text)
        block = _Block(text, start, is_last=not following)
        yield block
        start, text = start + block.count(), following


def _cut_short(lines: Sequence[str], separator: str | None) -> int | None:
    """The index of the last line, if it has lost columns, or has no newline and may have lost digits."""
    last = next((i for i in reversed(range(len(lines))) if lines[i].strip()), 0)
    line = lines[last]
    if "#" in line or not _holds_data(line) or not is_number(f"{[*words(line), '?'][0]}0"):
        return None
    earlier = list(islice(filter(_holds_data, reversed(lines[:last])), tuning.ROWS_THAT_SHOW_THE_ENDING))
    if earlier:
        separator = separator or separator_of(earlier[0])
        if len(cells(line, separator)) < len(cells(earlier[0], separator)):
            return last
    if last < len(lines) - 1 or line[-1].isspace():
        return None
    endings, ending = {_ending(row) for row in earlier}, _ending(line)
    lost_exponent = "e" not in ending and any("e" in other for other in endings)
    return last if ending not in endings or lost_exponent else None


def _ending(row: str) -> str:
    """How a row's last number is written, apart from its sign and the values of its digits."""
    word = re.split(r"[\s,;]+", row.partition("#")[0].strip())[-1].lstrip("+-")
    return re.sub(r"[ed]?[+-]|[ed]", "e", re.sub(r"\d", "0", word.lower()))


class _Parser:
    """Turns lines into numbers. The first row sets the separator and the width."""

    def __init__(self, path: Path, layout: Layout, columns: Sequence[int], block: _Block, place: int) -> None:
        self.path, first_row, line = path, block.line(place), block.start + place
        self.separator = layout.separator or separator_of(first_row)
        first = cells(first_row, self.separator)
        self.width = len(first)
        numeric = [column for column in range(self.width) if column not in layout.text_columns]
        self.first_row = tuple(self._number(first[column], line) for column in numeric)
        if any(not -self.width <= column < self.width for column in columns):
            raise self._error(line, f"{self.width} columns are too few for this format")
        asked = sorted({column % self.width for column in columns})
        in_fixed_columns = {len(row) for row in block.lines[place:-1]} == {len(first_row)}
        is_quick_to_reread = in_fixed_columns and not self.separator and _is_long_and_plain(path)
        is_narrow = self.width <= tuning.NARROW_COLUMNS
        self.wanted = tuple(numeric if is_narrow and not is_quick_to_reread else asked)
        self._whole_line = self._kinds(range(self.width))
        self._length, self._span = len(first_row) + 1, self._span_in(first_row)

    def parse(self, block: _Block) -> Floats:
        try:
            return self._with_numpy(*self._trimmed(block))
        except ValueError:
            numbered = enumerate(block.lines, block.start)
            return np.array([self._row(line, count) for count, line in numbered if _holds_data(line)])

    def parse_lines(self, block: _Block, places: Sequence[int]) -> Floats:
        """Only these lines of a block."""
        try:
            return self._with_numpy([block.line(place) for place in places], self._whole_line)
        except ValueError:
            return np.array([self._row(block.line(place), block.start + place) for place in places])

    def _with_numpy(self, lines: list[str], kinds: np.dtype[np.void]) -> Floats:
        rows = np.loadtxt(lines, kinds, delimiter=self.separator, quotechar='"', ndmin=1)
        return rows.view(float).reshape(len(rows), len(self.wanted))

    def _kinds(self, columns: range) -> np.dtype[np.void]:
        """A column of empty strings is counted, but not converted."""
        wanted = set(self.wanted)
        return np.dtype([(str(column), float if column in wanted else "S0") for column in columns])

    def _trimmed(self, block: _Block) -> tuple[list[str], np.dtype[np.void]]:
        """The end of each line that holds the wanted columns, and the types of the columns that it spans.

        Lines of one length, as Fortran writes them, are not ragged, so their other columns need no counting.
        """
        if not self._span or block.line_length != self._length:
            return block.lines, self._whole_line
        text, (start, stop, kinds) = block.text, self._span
        return [text[line + start : line + stop] for line in range(0, len(text), self._length)], kinds

    def _span_in(self, row: str) -> tuple[int, int, np.dtype[np.void]] | None:
        """Where the wanted columns lie. One more is kept as a margin, so that no wanted number can be cut."""
        ends = [word.end() for word in re.finditer(r"\S+", row)]
        if self.separator or len(ends) != self.width or not self.wanted:
            return None
        first, last = max(self.wanted[0] - 1, 0), min(self.wanted[-1] + 1, self.width - 1)
        if last == self.width - 1:
            return ends[first - 1] if first else 0, len(row), self._kinds(range(first, self.width))
        return 0, ends[last], self._kinds(range(last + 1))

    def _row(self, line: str, count: int) -> list[float]:
        found = cells(line, self.separator)
        if len(found) != self.width:
            for cell in found:
                self._number(cell, count)
            cause = f"it has {len(found)} columns where the first row has {self.width}"
            raise self._error(count, f"{cause}. Mend or remove the line that is wrong")
        return [self._number(found[column], count) for column in self.wanted]

    def _number(self, cell: str, line: int) -> float:
        try:
            return number(cell)
        except ValueError:
            if cell.lower() in MISSING:
                return np.nan
            if "\0" in cell or "\ufffd" in cell:
                raise self._error(line, "it is damaged, or is not UTF-8 text") from None
            fix = "Write decimals with a point" if "," in cell else "Mend the line, or start it with #"
            raise self._error(line, f"{cell[:40]!r} is not a number. {fix}") from None

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}.")


def _uncommented(line: str) -> str:
    return SPREADSHEET_ERROR.sub("nan", line).partition("#")[0] if "#" in line else line


def _holds_data(line: str) -> bool:
    return bool(_uncommented(line).strip(' \t\n,;"'))


def _is_long_and_plain(path: Path) -> bool:
    return path.stat().st_size > tuning.LONG_FILE_BYTES and unpacked_name(path.name) == path.name


def _version(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
