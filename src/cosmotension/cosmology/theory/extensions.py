"""Which extension of ΛCDM each point is in. The emulators are fitted to one extension at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.parameters import Columns
from cosmotension.core.quantities import LCDM_VALUES

Rows = Bools | slice
LCDM = "lcdm"
EXTENSIONS = {"w": ("w", "wa"), "omk": ("omk",), "mnu": ("mnu",), "nnu": ("nnu",), "Alens": ("Alens",)}


def value(p: Columns, name: str) -> Floats:
    """An extension parameter, which has ΛCDM's value if it is not given."""
    return p[name] if name in p else np.full(len(p["ombh2"]), LCDM_VALUES[name])


def departures(p: Columns) -> dict[str, Bools]:
    """The extensions that any point is in, and the points that are in each."""
    found = {}
    for extension, names in EXTENSIONS.items():
        differs = [p[name] != LCDM_VALUES[name] for name in names if name in p]
        if any(each.any() for each in differs):
            found[extension] = np.logical_or.reduce(differs)
    return found


def by_extension(p: Columns) -> Iterator[tuple[str, Rows, Columns]]:
    """Each extension in a batch, with its rows and their columns.

    So a point's prediction never depends on what else is in its batch. A point in two extensions at once is
    listed under the first: it is for the caller to refuse those.
    """
    left = np.ones(len(p["ombh2"]), dtype=bool)
    for extension, departing in [*departures(p).items(), (LCDM, left)]:
        rows = departing & left
        if rows.all():
            yield extension, slice(None), p
            return
        if rows.any():
            yield extension, rows, {name: column[rows] for name, column in p.items()}
        left &= ~rows


def in_several(p: Columns) -> Bools:
    """Whether each point is in more than one extension."""
    return np.asarray(sum(departures(p).values(), np.zeros(len(p["ombh2"]))) > 1)


def gathered(parts: list[tuple[Rows, NDArray[Any]]], size: int) -> NDArray[Any]:
    """One array from its rows in each extension. Parts that are narrower than the rest end in zeros."""
    if len(parts) == 1:
        return parts[0][1]
    widest = max(parts, key=lambda part: part[1].shape[1:])[1]
    result = np.zeros((size, *widest.shape[1:]), widest.dtype)
    for rows, part in parts:
        result[(rows, *map(slice, part.shape[1:]))] = part
    return result


def each_extension(predict: Callable[[str, Columns], Floats], p: Columns) -> Floats:
    """`predict(extension, points)` for a whole batch."""
    parts = [(rows, predict(extension, points)) for extension, rows, points in by_extension(p)]
    return gathered(parts, len(p["ombh2"]))
