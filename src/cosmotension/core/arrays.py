"""Array types, named once, and arrays from whatever users' functions return."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def filled(values: Any, masked_as: float) -> NDArray[Any]:
    """A NumPy array from a list, a JAX array, a PyTorch tensor or a masked array."""
    if type(values) is np.ndarray:
        return values
    if hasattr(values, "detach"):
        values = values.detach().cpu()
    if np.ma.is_masked(values):
        return np.where(values.mask, masked_as, values.data)
    return np.asarray(values)


def read_only(values: NDArray[Any]) -> NDArray[Any]:
    """A view of the array through which it cannot be changed."""
    view = values.view()
    view.flags.writeable = False
    return view


def take_rows(table: Floats, rows: Ints | None) -> Floats:
    """Some rows of a table, or with None all of them."""
    return table if rows is None else table[rows]


def take_columns(table: Floats, columns: Sequence[int]) -> Floats:
    """Some columns of a table that will not change. Neighbouring ones are not copied."""
    if len(columns) and list(columns) == list(range(columns[0], columns[0] + len(columns))):
        return table[:, columns[0] : columns[0] + len(columns)]
    return table.take(list(columns), axis=1) if len(columns) else table[:, :0]
