"""A short cut for Fortran's tables, whose rows all have each part of each number in the same place."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cosmotension.core.arrays import Bools, Floats

Bytes = NDArray[np.uint8]

# In a layout, 0 is a place that always holds a digit, + one that holds a sign, and ~ a sign or a space.
_NUMBER = re.compile(rb"(?:^| ) *[~+]?(0{1,40})(?:\.(0{1,40})[Ee]\+(0{1,3}))?(?=[ \n])")
_POWERS = np.array([float(10**n) for n in range(23)])


class FixedWidth:
    """Reads `wanted` of `width` columns, checking lines by the least and greatest character at each place."""

    def __init__(self, width: int, wanted: Sequence[int]) -> None:
        self._width, self._wanted = width, wanted
        self._layout = b""
        # For each way of writing a number (digits before the point, after it and in the exponent): which
        # of the wanted columns have it, and where each begins, one place before its first digit.
        self._forms: dict[tuple[int, ...], list[tuple[int, int]]] | None = None

    def read(self, raw: bytes) -> Floats | None:
        """The columns of these lines, or None unless they are all of one length and one layout."""
        length = raw.find(b"\n") + 1
        if length < 2 or len(raw) % length:
            return None
        rows = np.frombuffer(raw, np.uint8).reshape(-1, length)
        if (layout := _layout(rows)) != self._layout:
            self._learn(layout)
        if self._forms is None:
            return None
        values = np.empty((len(rows), len(self._wanted)))
        for (whole, fraction, exponent), places in self._forms.items():
            columns, starts = zip(*places, strict=True)
            size = 1 + whole + (fraction and fraction + exponent + 3)
            words = np.ndarray((len(rows), length - size), f"S{size}", raw, strides=(length, 1))[:, starts]
            numbers = _numbers(np.ascontiguousarray(words).ravel(), whole, fraction, exponent)
            if numbers is None:
                return None
            values[:, columns] = numbers.reshape(len(rows), -1)
        return values

    def _learn(self, layout: bytes) -> None:
        self._layout, self._forms = layout, None
        fields, place = [], 0
        while match := _NUMBER.match(layout, place):
            fields.append(match)
            place = match.end()
        if len(fields) == self._width and layout[place:].lstrip(b" ") == b"\n":
            wanted = [fields[column] for column in self._wanted]
            if all(field.start(1) for field in wanted):
                self._forms = {}
                for i, field in enumerate(wanted):
                    form = tuple(map(len, field.groups(b"")))
                    self._forms.setdefault(form, []).append((i, field.start(1) - 1))


def _layout(rows: Bytes) -> bytes:
    low, high = rows.min(axis=0), rows.max(axis=0)
    layout = low * (low == high)
    layout[(low >= ord(" ")) & (high > ord(" ")) & (high <= ord("-"))] = ord("~")
    layout[(low >= ord("+")) & (high <= ord("-"))] = ord("+")
    layout[(low >= ord("0")) & (high <= ord("9"))] = ord("0")
    return bytes(layout)


def _numbers(words: NDArray[np.bytes_], whole: int, fraction: int, exponent: int) -> Floats | None:
    """The numbers that words of one form spell, or None if the place of a sign holds something else.

    A whole number below 2⁵³, multiplied or divided by an exact power of ten, is rounded once and so
    correctly (Clinger 1990); a long double stretches this to 19 digits. Only the rest go through Python's
    conversion, which is several times slower.
    """
    characters = words.view(np.uint8).reshape(len(words), -1)
    signs = characters[:, [0, -exponent - 1 if fraction else 0]].T
    if signs.tobytes().translate(None, b" +-"):
        return None
    digits = [*range(1, 1 + whole), *range(2 + whole, 2 + whole + fraction)]
    worth = np.zeros((words.itemsize, 3))
    for column, places in enumerate(
        [digits[:-9], digits[-9:], range(words.itemsize - exponent, words.itemsize)]
    ):
        worth[list(places), column] = _POWERS.take(np.arange(len(places))[::-1], mode="clip")
    billions, units, power = ((characters & 15).astype(float) @ worth).T
    power = np.where(signs[1] == ord("-"), -power, power) - fraction
    values, inexact = _scaled(billions, units, power, np.float64)
    if len(rows := np.flatnonzero(inexact)):
        wide, inexact = _scaled(billions[rows], units[rows], power[rows], np.longdouble)
        values[rows] = rounded = wide.astype(float)
        # Rounding twice can go wrong only from a value that is halfway between two floats.
        mirror = 2 * wide - rounded
        rows = rows[inexact | ((mirror != wide) & (mirror == mirror.astype(float)))]
    np.negative(values, out=values, where=signs[0] == ord("-"))
    values[rows] = words[rows]
    return np.asarray(values)


def _scaled(billions: Floats, units: Floats, power: Floats, kind: Any) -> tuple[NDArray[Any], Bools]:
    """(billions × 10⁹ + units) × 10^power in a kind of float, and where that took more than one rounding."""
    bits = min(np.finfo(kind).nmant + 1, 64)
    exact_powers = np.cumprod([1] + [10] * int(bits / np.log2(5)), dtype=kind)
    integer = billions.astype(kind) * 10**9 + units
    scale = exact_powers.take(np.abs(power).astype(np.intp), mode="clip")
    inexact = (integer >= 2.0**bits) | (np.abs(power) >= len(exact_powers))
    return np.where(power < 0, integer / scale, integer * scale), inexact
