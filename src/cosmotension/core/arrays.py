"""Array types, named once, and arrays from whatever users' functions return."""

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
