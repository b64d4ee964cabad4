"""A short cut for Fortran's tables, whose rows all have each part of each number in the same place."""

import re
from collections.abc import Sequence

import numpy as np

from cosmotension.model.arrays import Floats

# In a layout, 0 is a place that always holds a digit, + a sign, and ~ a sign or a space.
_NUMBER = re.compile(rb"(?:^| ) *[~+]?0{1,40}(?:\.0{1,40}[Ee]\+0{1,3})?(?=[ \n])")


class FixedWidth:
    """Checks lines by the least and greatest character at each place, without finding their words."""

    def __init__(self) -> None:
        self._layout, self._fields = b"", list[slice]()

    def columns(self, raw: bytes, width: int, wanted: Sequence[int]) -> Floats | None:
        """The `wanted` of `width` columns; None unless the lines are all of one length and one layout."""
        length = raw.find(b"\n") + 1
        if length < 2 or len(raw) % length:
            return None
        rows = np.frombuffer(raw, np.uint8).reshape(-1, length)
        low, high = rows.min(axis=0), rows.max(axis=0)
        layout = np.where(low == high, low, ord("?")).astype(np.uint8)
        layout[(low >= ord(" ")) & (high > ord(" ")) & (high <= ord("-"))] = ord("~")
        layout[(low >= ord("+")) & (high <= ord("-"))] = ord("+")
        layout[(low >= ord("0")) & (high <= ord("9"))] = ord("0")
        if layout.tobytes() != self._layout:
            self._learn(layout.tobytes())
        if len(self._fields) != width:
            return None
        values = np.empty((len(rows), len(wanted)))
        for column, field in zip(values.T, (rows[:, self._fields[i]] for i in wanted), strict=True):
            try:
                column[:] = field.view(f"S{field.shape[1]}")[:, 0]
            except ValueError:  # the general reader will name the line
                return None
        return values

    def _learn(self, layout: bytes) -> None:
        self._layout, self._fields, place = layout, [], 0
        while match := _NUMBER.match(layout, place):
            self._fields.append(slice(place, place := match.end()))
        if layout[place:].lstrip(b" ") != b"\n":
            self._fields = []
