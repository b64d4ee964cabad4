"""Text catalogues as people save them. This finds the separator and the header; Astropy reads the rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable

from astropy.io import ascii
from astropy.table import Table

from cosmotension.clusters.catalogue.columns import TableFile
from cosmotension.core.errors import InputError
from cosmotension.formats.table import SPREADSHEET_ERROR
from cosmotension.formats.text import is_number

_COMMENT = ("#", "%", "!", "//")
_SAMPLED_LINES = 50


def read_text(lines: list[str], source: str, is_name: Callable[[str], bool], least: int) -> TableFile:
    """A table of at least `least` numeric columns. `is_name` tells a header from a title or units."""
    filled = [n for n, line in enumerate(lines) if line.strip(' \t,;|"') and not _is_comment(line)]
    sample = [lines[n] for n in filled[:: len(filled) // _SAMPLED_LINES + 1]]
    delimiter, rows = _delimiter(sample, least, source)
    width = Counter(map(len, rows)).most_common(1)[0][0]

    # A title may hold numbers too, so the header is sought as far as the first row of full width.
    numeric = (n for n in filled if _count_numbers(lines[n], delimiter) >= least)
    first_full = next(n for n in numeric if len(_split(lines[n], delimiter)) == width)
    header_line, names = _header(lines[:first_full], delimiter, width, is_name)
    # Below a header, rows with missing values may come first. A line of units has no number.
    needed = 1 if names else least
    first = next(n for n in filled if n > header_line and _count_numbers(lines[n], delimiter) >= needed)
    header = lines[header_line] if names else None
    kept = [n for n in filled if n >= first and lines[n] != header]

    # Beside decimal points, a comma in a number may separate thousands, so it is refused.
    has_points = any("." in field and is_number(field) for row in rows for field in row)
    decimal_mark = "." if has_points or delimiter == "," else ","
    table = _parse([lines[n].replace(decimal_mark, ".") for n in kept], delimiter)
    if table is None or len(table) != len(kept) or len(table.columns) != width:
        n = next((n for n in kept if len(_split(lines[n], delimiter)) != width), kept[0])
        raise InputError(
            f"{source}, line {n + 1} has {len(_split(lines[n], delimiter))} values where most rows have "
            f"{width}, or an unclosed quote: {lines[n][:60]!r}. Correct it, or start the line with #."
        )
    if names:
        table = Table(list(table.columns.values()), names=_distinct(names), copy=False)
    return TableFile(table, source, bool(names), [n + 1 for n in kept], decimal_comma=not has_points)


def _delimiter(sample: list[str], least: int, source: str) -> tuple[str, list[list[str]]]:
    """What separates the numbers in a quarter or more of some lines, and the fields of those lines."""
    for delimiter in ";|\t ,":  # commas come last, since between other separators they are decimal commas
        rows = [line for line in sample if _count_numbers(line, delimiter) >= least]
        fields = [_split(row, delimiter) for row in rows]
        if delimiter == " " and any(", " in row for row in rows):
            continue
        if delimiter == "\t" and all(_count_numbers(row, " ") == len(_split(row, " ")) for row in rows):
            is_padding = len({len(_split(row, " ")) for row in rows}) == 1
            if is_padding and any(" " in field for row in fields for field in row):
                continue
        if rows and 4 * len(rows) >= len(sample):
            return delimiter, fields
    raise InputError(
        f"{source} has no rows of {least} or more numbers, separated by commas, semicolons, tabs or spaces."
    )


def _parse(rows: list[str], delimiter: str) -> Table | None:
    """The rows as a table, or None if they differ in length."""
    # Astropy strips tabs from a line's ends, and with them any empty cells; its fast reader needs ASCII.
    separator = "\x01" if delimiter == "\t" else delimiter
    plain = str.maketrans({"\t": separator if delimiter == "\t" else " ", "−": "-", "\xa0": " "})
    rows = [row.translate(plain).encode("ascii", "backslashreplace").decode() for row in rows]
    try:
        return ascii.read(rows, format="no_header", delimiter=separator, guess=False, comment=None)
    except ascii.InconsistentTableError:
        return None


def _split(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ").strip() if delimiter == " " else line
    return [field.strip() for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _count_numbers(line: str, delimiter: str) -> int:
    return sum(is_number(field.replace(",", ".")) for field in _split(line, delimiter))


def _is_comment(line: str) -> bool:
    return line.lstrip(' \t"').startswith(_COMMENT) and not SPREADSHEET_ERROR.match(line)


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
            if known < 3 and _count_numbers(text, separator):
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
