"""Points in arrays, as one table with names."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.formats.columns import HOW_TO_STATE, NamedTable, filled_in, plain_run
from cosmotension.formats.facts import Facts
from cosmotension.formats.roles import Role, has_likelihood, role_of
from cosmotension.runs.run import Run

_POINTS = ("samples", "chain", "points", "theta", "params")
_NAMES = ("names", "param_names", "parameter_names", "paramnames", "labels")


def named_columns(points: Any) -> tuple[Floats, tuple[str, ...]]:
    """An array (n, d), or arrays by name, nested to any depth. An array's columns are numbered."""
    columns = flattened(points, "")
    return np.column_stack(list(columns.values())), tuple(columns)


def flattened(points: Any, name: str) -> dict[str, Floats]:
    """The columns of an array whose first axis runs over the points, or of such arrays by name."""
    points = points._asdict() if hasattr(points, "_asdict") else points
    if isinstance(points, Mapping):
        branches = (flattened(each, f"{name}.{key}" if name else str(key)) for key, each in points.items())
        return {key: column for branch in branches for key, column in branch.items()}
    array = np.asarray(points, dtype=float)
    if array.ndim == 1 and name:
        return {name: array}
    return {f"{name or 'p'}{i}": column for i, column in enumerate(array.reshape(len(array), -1).T)}


def from_array(array: Any, names: Sequence[str] | None = None) -> Run:
    """The run in an array with named fields, or in one whose last axis has the columns in `names`."""
    if array.dtype.names:
        return from_arrays({name: array[name] for name in array.dtype.names}, names=names)
    if names is None or array.ndim not in (2, 3):
        raise InputError(
            f"this array has no names for its columns, or is not rows of points. {HOW_TO_STATE}."
        )
    return from_arrays(dict(enumerate(np.moveaxis(array, -1, 0))), names=names)


def from_arrays(source: Any, facts: Facts | None = None, names: Sequence[str] | None = None) -> Run:
    """The run in arrays by name, such as a DataFrame's columns. `names` replaces their own.

    log L has the shape (points,), or one axis for the chains and a longer one for their steps. Each array
    that begins with that shape holds parameters, unless its name gives it a role.
    """
    facts = facts or Facts()
    arrays = {str(key): np.asarray(values) for key, values in source.items()}
    if names is not None:
        arrays = dict(zip(filled_in(names, len(arrays)), arrays.values(), strict=True))
    shape = next((array.shape for key, array in arrays.items() if has_likelihood([key])), None)
    if shape is None or len(shape) not in (1, 2):
        raise InputError(f"nothing is named as log L, such as logl, log_prob or chi2. {HOW_TO_STATE}.")
    own_names = next((arrays.pop(key).astype(str).tolist() for key in _NAMES if key in arrays), None)

    columns: dict[str, Floats] = {}
    for key, array in arrays.items():
        if array.dtype.kind not in "biuf" and array.shape == shape and role_of(key):
            is_label = role_of(key) is Role.CHAIN
            array = np.unique(array.astype(str), return_inverse=True)[1] if is_label else array.astype(float)
        if array.dtype.kind in "biuf" and array.shape[: len(shape)] == shape:
            by_point = array.reshape(-1, *array.shape[len(shape) :])
            if key in _POINTS and by_point.ndim > 1:
                numbered = flattened(by_point, "")
                columns |= dict(zip(own_names or numbered, numbered.values(), strict=True))
            else:
                columns |= flattened(by_point, key) if key else {}
        elif array.ndim:
            facts.warn("column-not-read", f"{key} does not hold a number for each point, and was left out.")
    if len(shape) == 2 and Role.CHAIN not in map(role_of, columns):
        columns["chain"] = np.indices(shape)[int(shape[1] < shape[0])].ravel()
    return plain_run(NamedTable.of(list(columns), list(columns.values())), facts, stated=names is not None)
