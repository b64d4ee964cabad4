"""Checks on the arrays that describe galaxies' shapes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cosmotension.core.arrays import Bools, Complexes, Floats
from cosmotension.core.errors import InputError


def bounded(name: str, values: ArrayLike, low: float, high: float) -> Floats:
    """`values` as real numbers from `low` to `high`."""
    array = _numbers(name, values, "iuf", "real numbers").astype(np.float64, copy=False)
    positive = "positive and finite, " if low > 0 else ""
    _require(name, array, (array >= low) & (array <= high), f"{positive}from {low:g} to {high:g}")
    return array


def finite(name: str, values: ArrayLike, largest: float) -> Complexes:
    """`values` as complex numbers of modulus up to `largest`."""
    array = _numbers(name, values, "iufc", "complex numbers, as e1 + 1j * e2")
    array = array.astype(np.complex128, copy=False)
    _require(name, array, np.abs(array) <= largest, f"finite, with a modulus of at most {largest:g}")
    return array


def common_shape(**arrays: NDArray[Any]) -> tuple[int, ...]:
    try:
        return np.broadcast(*arrays.values()).shape
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"these shapes do not broadcast together: {shapes}") from None


def _numbers(name: str, values: ArrayLike, kinds: str, meaning: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be an array of {meaning}: {error}") from None
    if array.dtype.kind not in kinds:
        raise InputError(f"{name} must hold {meaning}, not values of type {array.dtype}")
    if isinstance(values, np.ndarray) and np.ma.is_masked(values):  # NumPy's masks, and Astropy's
        where = _first(~np.ma.getmaskarray(values))[1]
        raise InputError(f"{name}{where} is masked: leave out the galaxies that have no value")
    return array


def _require(name: str, array: NDArray[Any], good: Bools, rule: str) -> None:
    if np.count_nonzero(good) < good.size:
        index, where = _first(good)
        raise InputError(f"{name}{where} is {array[index]:.15g}, but {name} must be {rule}")


def _first(good: Bools) -> tuple[tuple[np.intp, ...], str]:
    """The index of the first value that is not good, and the subscript that names it."""
    index = np.unravel_index(np.argmin(good), good.shape)
    return index, f"[{', '.join(map(str, index))}]" if index else ""
