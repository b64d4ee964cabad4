"""The one reader of numeric text tables.

Every line is checked for stray characters and for its number of columns, by array operations on its
bytes, but only the columns asked for are turned into numbers. That conversion is most of the cost of a
general reader, and a comparison needs two or three columns of perhaps a hundred.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from cosmotension.core.arrays import Bools, Floats, Ints
from cosmotension.core.errors import InputError
from cosmotension.formats.fixed_width import Bytes, FixedWidth
from cosmotension.formats.text import is_number, number, opened

MAX_LINE_CHARACTERS = 4_000_000
MAX_NUMBER_CHARACTERS = 100
_CHUNK = 1 << 18  # stays in the processor's cache through the several passes
_SPACE, _NEWLINE = ord(" "), ord("\n")


@dataclass
class Table:
    """Some columns of a file. `comments` pairs each comment with the number of rows above it."""

    path: Path
    columns: tuple[int, ...]
    skip: int
    values: Floats = field(init=False)
    width: int = 0
    comments: list[tuple[int, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, column: int) -> Floats:
        return self.values[:, self.columns.index(column)]

    def load(self, columns: Sequence[int]) -> Floats:
        """More columns of the same rows, from a file that may have grown since."""
        if not len(self):
            return np.empty((0, len(columns)))
        again = read_table(self.path, [*columns, *self.columns], skip=self.skip).values[: len(self)]
        if not np.array_equal(again[:, len(columns) :], self.values, equal_nan=True):
            raise InputError(f"{self.path} has been rewritten since it was read. Read the run again.")
        return again[:, : len(columns)]

    def refuse(self, bad: Bools, cause: str) -> None:
        """Raise an error that names the line of the first bad row, if there is one."""
        if bad.any():
            with opened(self.path) as stream:
                lines = islice(enumerate(stream, 1), self.skip, None)
                rows = (count for count, line in lines if _holds_data(line))
                line = next(islice(rows, int(bad.argmax()), None), "?")
            raise InputError(f"{self.path}, line {line}: {cause}.")

    def log_l(self, column: int, factor: float = 1.0) -> Floats:
        """A column that is log L when multiplied by `factor`."""
        log_l = factor * self[column]
        self.refuse(~(log_l < np.inf), "the likelihood is NaN or infinite. Mend or remove the line")
        return log_l

    def weights(self, column: int) -> Floats:
        weights = self[column]
        self.refuse(~((weights >= 0) & (weights < np.inf)), "the weight is negative or not finite")
        return weights

    def expect_width(self, width: int, source: str) -> None:
        if len(self) and self.width != width:
            raise InputError(
                f"{self.path} has {self.width} columns, but {source} implies {width}. "
                "Check that both are whole and come from the same run."
            )


def read_table(
    path: Path, columns: Sequence[int], *, skip: int = 0, may_be_empty: bool = False, start_only: bool = False
) -> Table:
    """Read `columns` (negative ones count from the right) from the lines after the first `skip`."""
    table = Table(path.absolute(), tuple(columns), skip)
    with opened(path) as stream:
        for _ in range(skip):
            stream.readline(MAX_LINE_CHARACTERS)
        blocks = list(islice(filter(len, _Scanner(table, stream).blocks()), 1 if start_only else None))
    table.values = np.concatenate([np.empty((0, len(columns))), *blocks])
    if not len(table) and not may_be_empty:
        raise InputError(f"{path} has no complete row of numbers. Has the sampler written anything yet?")
    return table


def head(path: Path) -> tuple[list[str], str]:
    """The lines above a table's first row, and that row."""
    above: list[str] = []
    size = 0
    with opened(path) as stream:
        while line := stream.readline(MAX_LINE_CHARACTERS):
            words = re.split(r"[\s,;]+", line.strip(), maxsplit=1)
            if (
                is_number(words[0].strip('"'))
                or "\0" in line
                or (size := size + len(line)) > MAX_LINE_CHARACTERS
            ):
                return above, line.partition("#")[0]
            above.append(line.rstrip("\n"))
    return above, ""


def _holds_data(line: str) -> bool:
    return bool(line.partition("#")[0].strip(" \t\n,;"))


class _Scanner:
    """Walks through a file a chunk of whole lines at a time."""

    def __init__(self, table: Table, stream: TextIO) -> None:
        self.table, self.stream = table, stream
        self.lines, self.rows = table.skip, 0  # how many lie above the current chunk
        self.separator = ""
        self.fixed_width: FixedWidth | None = None

    def blocks(self) -> Iterator[Floats]:
        previous = ""
        while text := self.stream.read(_CHUNK):
            rest = self.stream.readline(MAX_LINE_CHARACTERS)
            if len(rest) == MAX_LINE_CHARACTERS:
                raise self._error(text.count("\n"), f"it is over {MAX_LINE_CHARACTERS:,} characters long")
            text += rest
            if not text.endswith("\n"):
                text = self._finish(text, previous)
            if "#" in text:
                text = self._without_comments(text)
            if '"' in text:  # as some spreadsheets save
                text = text.replace('"', "")
            if not self.table.width:
                self._measure(text)
            yield self._parse(_spaced(text, self.separator) if self.separator else text)
            previous = text

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.table.path}, line {self.lines + line + 1}: {cause}.")

    def _drop(self, line: int) -> None:
        self.table.warnings.append(
            f"{self.table.path}, line {self.lines + line + 1}: the last line is cut short, and was left out."
        )

    def _finish(self, text: str, previous: str) -> str:
        """End a file that lacks its last newline, without a last number that may have lost digits."""
        above, newline, last = text.rpartition("\n")
        if "#" in last or not _holds_data(last) or last[-1] in " \t":
            return text + "\n"
        earlier = [line for line in (previous + above).rsplit("\n", 200)[1:] if _holds_data(line)]
        shapes, shape = {_last_shape(line) for line in earlier}, _last_shape(last)
        if shape in shapes and ("e" in shape or not any("e" in other for other in shapes)):
            return text + "\n"
        self._drop(text.count("\n"))
        return above + newline

    def _without_comments(self, text: str) -> str:
        lines, rows = text.split("\n"), self.rows
        for i, line in enumerate(lines):
            lines[i], mark, comment = line.partition("#")
            rows += _holds_data(line)
            if mark:
                self.table.comments.append((rows, comment))
        return "\n".join(lines)

    def _measure(self, text: str) -> None:
        """The first row sets the separator and the width."""
        for count, line in enumerate(text.split("\n")):
            if _holds_data(line):
                for separator in ";,":
                    # A decimal comma leaves spaces inside the fields, and so is not taken for a separator.
                    if separator in line and all(len(word.split()) < 2 for word in line.split(separator)):
                        self.separator = separator
                        line = _spaced(line + "\n", separator)
                        break
                words = line.split()
                for word in words:
                    self._check(word, count)
                self.table.width = len(words)
                if any(not -len(words) <= column < len(words) for column in self.table.columns):
                    raise self._error(count, f"{len(words)} columns are too few for this format")
                self.fixed_width = FixedWidth(len(words), self.table.columns)
                return

    def _check(self, word: str, line: int) -> float:
        try:
            return number(word)
        except ValueError:
            if "\0" in word or "\ufffd" in word:
                raise self._error(line, "it is damaged, or is not UTF-8 text") from None
            fix = "Write decimals with a point" if "," in word else "Mend the line, or start it with #"
            raise self._error(line, f"{word[:40]!r} is not a number. {fix}") from None

    def _parse(self, text: str) -> Floats:
        table = self.table
        raw = text.encode()
        if self.fixed_width and (quick := self.fixed_width.read(raw)) is not None:
            self.lines += len(quick)
            self.rows += len(quick)
            return quick
        data = np.frombuffer(raw, np.uint8)
        blank = data <= _SPACE
        newlines = np.flatnonzero(data == _NEWLINE)
        ends = np.flatnonzero(blank[1:] > blank[:-1])  # the last character of each word
        counts = np.diff(np.searchsorted(ends, newlines), prepend=0)
        ragged = np.flatnonzero((counts != table.width) & (counts != 0))
        if len(ragged):
            line = int(ragged[0])
            lines = text.split("\n")
            last = not "".join(lines[line + 1 :]).strip() and not self.stream.read(_CHUNK).strip()
            words = lines[line].split()
            for word in words[:-1] if last and is_number(f"{words[0]}0") else words:
                self._check(word, line)
            if not last or counts[line] > table.width:
                cause = f"it has {counts[line]} columns where the first row has {table.width}"
                raise self._error(line, f"{cause}. Mend or remove the line that is wrong")
            self._drop(line)
            return self._parse("\n".join([*lines[:line], ""]))
        self._check_characters(raw, data, newlines)
        values: Floats = np.empty((0, len(table.columns)))
        if len(ends):
            wanted = np.arange(0, len(ends), table.width)[:, None] + np.mod(table.columns, table.width)
            values = self._convert(raw, ends, wanted.ravel(), newlines).reshape(wanted.shape)
        self.lines += len(newlines)
        self.rows += len(values)
        return values

    def _check_characters(self, raw: bytes, data: Bytes, newlines: Ints) -> None:
        """Look closely at each word that has more than digits, signs, points and exponent letters."""
        plain = ((data - ord("+")) <= ord("9") - ord("+")) | ((data | 33) == ord("e"))  # or E, d, D
        plain |= data == _SPACE
        if b"\t" in raw:
            plain |= data == ord("\t")
        if b"," in raw or b"/" in raw:  # they lie among the signs and digits
            plain &= (data != ord(",")) & (data != ord("/"))
        plain[newlines] = True
        if plain.all():
            return
        for line in np.unique(np.searchsorted(newlines, np.flatnonzero(~plain))).tolist():
            row = raw[newlines[line - 1] + 1 if line else 0 : newlines[line]]
            if row.lower().replace(b"nan", b"").replace(b"inf", b"").translate(None, b"0123456789+-.ed \t"):
                for word in re.findall(r"[^ \t]+", row.decode()):
                    self._check(word, line)

    def _convert(self, raw: bytes, ends: Ints, wanted: Ints, newlines: Ints) -> Floats:
        """The numbers that the words of index `wanted` spell."""
        stop = ends[wanted] + 1
        start = np.where(wanted > 0, ends[wanted - 1] + 1, 0)
        size = min(int((stop - start).max()), MAX_NUMBER_CHARACTERS)
        # Right-align each word in a field of its own, and blank whatever came before it.
        padded = b" " * size + raw
        words = np.ndarray(len(raw) + 1, f"S{size}", padded, strides=1)[stop]
        fields = words.view(np.uint8).reshape(-1, size)
        if (stop - start < size).any():
            fields[np.arange(size) < (size - (stop - start))[:, None]] = _SPACE
        if size == MAX_NUMBER_CHARACTERS and (long := fields[:, 0] > _SPACE).any():
            line = int(np.searchsorted(newlines, stop[long.argmax()]))
            raise self._error(line, f"a number has {MAX_NUMBER_CHARACTERS} characters or more")
        fields[(fields | 32) == ord("d")] = ord("e")
        try:
            return words.astype(float)
        except ValueError:
            lines = np.searchsorted(newlines, stop).tolist()
            return np.array([self._check(w.decode().strip(), n) for w, n in zip(words, lines, strict=True)])


def _last_shape(line: str) -> str:
    """How a line's last number is written, apart from its sign and the values of its digits."""
    word = re.split(r"[\s,;]+", line.partition("#")[0].strip())[-1].lstrip("+-")
    return re.sub(r"[ed]?[+-]|[ed]", "e", re.sub(r"\d", "0", word.lower()))


def _spaced(text: str, separator: str) -> str:
    """Lines of separated values, with spaces between them and NaN for an empty field."""
    text = "\n" + text.replace(" " + separator, separator).replace(separator + " ", separator)
    if "\n" + separator in text:
        text = re.sub(f"\n{separator}+(?=\n)", "\n", text).replace("\n" + separator, "\nnan" + separator)
    for _ in range(2):
        text = text.replace(separator * 2, f"{separator}nan{separator}")
    return text.replace(separator + "\n", " nan\n").replace(separator, " ")[1:]
