"""FITS, ECSV and text tables, as people save them."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from astropy.io import ascii, fits
from astropy.table import Table
from astropy.utils.data import get_readable_fileobj

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError

MAX_GALAXIES = 20_000_000
MAX_TEXT_BYTES = 2_000_000_000

MISSING = frozenset({"", "-", "--", "?", ".", "...", "na", "n/a", "#n/a", "null", "none", "\\n", "indef"})
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([ed][-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_COMMENT = ("# ", "#", "%", "!", "//")


class Columns(NamedTuple):
    """A table and where it came from. `lines` has each row's line, for text files."""

    table: Any
    source: str
    has_header: bool = True
    lines: Sequence[int] | None = None
    decimal_comma: bool = False

    def numbers(self, name: str) -> Floats:
        """A column as floats, with NaN where a value is missing."""
        column = self.table[name]
        if column.dtype.kind in "biuf":
            # A p(z) for each galaxy is the bulk of a catalogue, so it keeps single precision if it has it.
            kind = np.result_type(column.dtype, np.float32) if column.ndim > 1 else float
            return np.asarray(np.ma.filled(np.ma.asarray(column).astype(kind, copy=False), np.nan))
        values = np.empty(len(column))
        for row, text in enumerate(self.words(name).tolist()):
            if text.lower() in MISSING:
                values[row] = np.nan
            elif _NUMBER.fullmatch(text) and (self.decimal_comma or "," not in text):
                values[row] = float(text.lower().replace("−", "-").replace(",", ".").replace("d", "e"))
            else:
                place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
                raise InputError(
                    f"{self.source}, {place}: {text[:40]!r} in column {name!r} is not a plain number. "
                    "Correct it, or start the line with #. Positions are in decimal degrees."
                )
        return values

    def words(self, name: str) -> Any:
        return np.char.strip(np.ma.filled(np.ma.asarray(self.table[name]).astype(str), ""))


def read_table(path: str | Path, is_name: Callable[[str], bool], least: int) -> Columns:
    """Read a table of at least `least` numeric columns. `is_name` tells a header from a title or units."""
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file.")
    try:
        with get_readable_fileobj(Path(path).resolve(), encoding="binary") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about units and keywords that are not used here
            is_fits = file.read(9) == b"SIMPLE  ="
            file.seek(0)
            if is_fits:
                return Columns(_largest_table(file, str(path)), str(path))
            if Path(path).stat().st_size > MAX_TEXT_BYTES:
                raise InputError(
                    f"{path}: a text catalogue holds at most {MAX_TEXT_BYTES:,} bytes. Save it as FITS."
                )
            lines = file.read().decode("utf-8-sig", errors="replace").splitlines()
            if lines and lines[0].startswith("# %ECSV"):
                return Columns(ascii.read(lines, format="ecsv"), str(path))
            return _text_table(lines, str(path), is_name, least)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, TypeError, csv.Error) as error:
        raise InputError(f"{path} is damaged, or is not a FITS, ECSV or text table: {error}") from error


def check_rows(rows: int, source: str) -> None:
    if not rows:
        raise InputError(f"{source} has no rows.")
    if rows > MAX_GALAXIES:
        raise InputError(
            f"{source} has {rows:,} rows; the limit is {MAX_GALAXIES:,}. Cut it to the cluster's field."
        )


def _largest_table(file: Any, source: str) -> Any:
    """The catalogue among a FITS file's extensions; LDAC files keep an image header in the first."""
    with fits.open(file) as extensions:
        tables = [each for each in extensions if isinstance(each, fits.BinTableHDU | fits.TableHDU)]
        if not tables:
            raise ValueError("it has no table extension")
        largest = max(tables, key=lambda each: each.header["NAXIS2"])
        check_rows(largest.header["NAXIS2"], source)  # before any is read
        return Table.read(largest)


def _split(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ").strip() if delimiter == " " else line
    return [field.strip() for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _count_numbers(line: str, delimiter: str) -> int:
    return sum(bool(_NUMBER.fullmatch(field)) for field in _split(line, delimiter))


def _text_table(lines: list[str], source: str, is_name: Callable[[str], bool], least: int) -> Columns:
    if any("\0" in line for line in lines[:20]):
        raise InputError(f"{source} is UTF-16 or binary. Save it as UTF-8 text, FITS or ECSV.")
    filled = [n for n, line in enumerate(lines) if line.strip(' \t,;|"') and not _is_comment(line)]
    sample = [lines[n] for n in filled[:: len(filled) // 50 + 1]]
    # Commas come last, since between other separators they are decimal commas.
    for delimiter in ";|\t ,":
        rows = [line for line in sample if _count_numbers(line, delimiter) >= least]
        if delimiter == " " and any(", " in line for line in rows):
            continue
        if rows and 4 * len(rows) >= len(sample):
            break
    else:
        raise InputError(
            f"{source} has no rows of {least} or more numbers, "
            "separated by commas, semicolons, tabs or spaces."
        )
    if delimiter == "\t" and any(len(_split(row, " ")) > len(_split(row, "\t")) for row in rows):
        delimiter = " " if all(_count_numbers(row, " ") == len(_split(row, " ")) for row in rows) else "\t"
    width = Counter(len(_split(line, delimiter)) for line in rows).most_common(1)[0][0]
    first = next(n for n in filled if _count_numbers(lines[n], delimiter) >= least)
    # A title may hold numbers too, so the header is sought as far as the first row of full width.
    numeric = (n for n in filled if _count_numbers(lines[n], delimiter) >= least)
    full = next(n for n in numeric if len(_split(lines[n], delimiter)) == width)
    header_line, names = _header(lines[:full], delimiter, width, is_name)
    if names:  # rows with missing values may come before the first full one; a line of units has no number
        first = next(n for n in filled if n > header_line and _count_numbers(lines[n], delimiter))
    repeated = lines[header_line] if names else None
    kept = [n for n in filled if n >= first and lines[n] != repeated]
    body = [lines[n] for n in kept]
    if delimiter == " ":
        body = [line.replace("\t", " ") for line in body]
    # Beside decimal points, a comma in a number may separate thousands, so it is refused.
    fields = (field for row in rows for field in _split(row, delimiter))
    decimal_comma = not any("." in field and _NUMBER.fullmatch(field) for field in fields)
    if decimal_comma and delimiter != ",":  # quoted ones are left to `Columns.numbers`
        body = [line.replace(",", ".") for line in body]
    try:
        options = {"format": "no_header", "delimiter": delimiter, "guess": False, "comment": None}
        table = ascii.read([line if line.isascii() else _to_ascii(line) for line in body], **options)
    except ascii.InconsistentTableError:
        table = None
    if table is None or len(table) != len(body) or len(table.columns) != width:
        n = next((n for n in kept if len(_split(lines[n], delimiter)) != width), kept[0])
        raise InputError(
            f"{source}, line {n + 1} has {len(_split(lines[n], delimiter))} values where most rows have "
            f"{width}, or an unclosed quote: {lines[n][:60]!r}. Correct it, or start the line with #."
        )
    if names:
        table = Table(list(table.columns.values()), names=_distinct(names), copy=False)
    return Columns(table, source, bool(names), [n + 1 for n in kept], decimal_comma)


def _is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith(_COMMENT) and not line.startswith("#N/A")


def _to_ascii(line: str) -> str:
    """Astropy's fast reader takes only ASCII."""
    return line.replace("−", "-").replace("\xa0", " ").encode("ascii", "backslashreplace").decode()


def _header(
    above: list[str], delimiter: str, width: int, is_name: Callable[[str], bool]
) -> tuple[int, list[str]]:
    """The line above the data that best names its columns, and those names; none if there is no header."""
    # SExtractor lists one column a line: "#  3 E1  First component".
    listed = {int(m[1]): m[2] for line in above if (m := re.match(r"#\s*(\d+)\s+([A-Za-z]\S*)", line))}
    if len(listed) > 1 and sum(map(is_name, listed.values())) > 1:
        return len(above) - 1, [listed.get(k + 1, "") for k in range(width)]
    candidates = []
    for n, line in enumerate(above):
        # Units in brackets would split a name in two.
        text = re.sub(r" *[(\[][^()\[\],;]*[)\]]", lambda m: m[0].replace(" ", ""), line.lstrip("#%!/ "))
        text = re.sub(r"^[\w ]+: ", "", text)  # as in "Columns: ra dec"
        for separator in (delimiter, ",", " "):
            names = _split(text.replace("|", separator), separator) if text.strip() else []
            names += [""] * (width - len(names) == 1 and separator == delimiter != " ")
            known = sum(map(is_name, names))
            if known < 3 and any(map(_NUMBER.fullmatch, names)):
                continue  # a title, such as "A1703 at z = 0.277"
            if not any(names[width:]) and len(names) >= width and (known or all(names)):
                candidates.append((known, not _is_comment(line), n, names[:width]))
                break
    if not candidates:
        return -1, []
    *_, n, names = max(candidates)
    return n, names


def _distinct(names: list[str]) -> list[str]:
    """Blank names get a number, and repeated ones a suffix in brackets, which leaves their meaning alone."""
    return [
        f"col{k + 1}" if not name else f"{name} ({k + 1})" if name in names[:k] else name
        for k, name in enumerate(names)
    ]
