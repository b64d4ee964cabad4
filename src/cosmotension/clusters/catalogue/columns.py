"""A table's columns as numbers or words, whatever file they came from."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError

NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([ed][-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)", re.IGNORECASE)
_MISSING = frozenset({"", "-", "--", "?", ".", "...", "na", "n/a", "null", "none", "\\n", "indef"})


class TableFile(NamedTuple):
    """An Astropy table and where it came from. `lines` has each row's line, for text files."""

    table: Any
    source: str
    has_header: bool = True
    lines: Sequence[int] | None = None
    decimal_comma: bool = False

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return list(self.table.colnames)

    def numbers(self, name: str) -> Floats:
        """A column as floats, with NaN where a value is missing."""
        column = self.table[name]
        if column.dtype.kind in "biuf":
            # A p(z) for each galaxy is the bulk of a catalogue, so it keeps single precision if it has it.
            kind = np.result_type(column.dtype, np.float32) if column.ndim > 1 else float
            return np.asarray(np.ma.filled(np.ma.asarray(column).astype(kind, copy=False), np.nan))
        values = np.empty(len(column))
        for row, text in enumerate(self.words(name).tolist()):
            if text.lower() in _MISSING or SPREADSHEET_ERROR.fullmatch(text):
                values[row] = np.nan
            elif NUMBER.fullmatch(text) and (self.decimal_comma or "," not in text):
                values[row] = float(text.lower().replace("−", "-").replace(",", ".").replace("d", "e"))
            else:
                place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
                raise InputError(
                    f"{self.source}, {place}: {text[:40]!r} in column {name!r} is not a plain number. "
                    "Correct it, or start the line with #. Positions are in decimal degrees."
                )
        return values

    def vectors(self, name: str) -> Floats:
        """A column with several numbers in each row: an array, a list, or text such as "0.1,0.7,0.2"."""
        column = self.table[name]
        if column.dtype.kind not in "OSU":
            return self.numbers(name)
        cells = np.asarray(column) if column.dtype.kind == "O" else self.words(name)
        rows = [re.findall(r"[^\s,;()\[\]{}]+", cell) if isinstance(cell, str) else cell for cell in cells]
        lengths = np.array([0 if row is None else len(row) for row in rows])
        values = np.full((len(rows), lengths.max()), np.nan, np.float32)
        try:
            for index in np.flatnonzero(lengths == lengths.max()):
                values[index] = rows[index]
        except ValueError as error:
            raise InputError(f"{self.source}, column {name!r}: {error}.") from error
        return values

    def words(self, name: str) -> Any:
        """A column as text, which is empty where a value is missing."""
        return np.char.strip(np.ma.filled(np.ma.asarray(self.table[name]).astype(str), ""))
