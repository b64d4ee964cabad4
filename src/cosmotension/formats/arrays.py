"""Samplers' in-memory points, as one table with names."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats


def named_columns(points: Any) -> tuple[Floats, tuple[str, ...]]:
    """An array (n, d), or arrays by name, nested to any depth. An array's columns are numbered."""
    columns = _flattened(points, "")
    return np.column_stack(list(columns.values())), tuple(columns)


def _flattened(points: Any, name: str) -> dict[str, Floats]:
    points = points._asdict() if hasattr(points, "_asdict") else points
    if isinstance(points, Mapping):
        branches = (_flattened(each, f"{name}.{key}" if name else str(key)) for key, each in points.items())
        return {key: column for branch in branches for key, column in branch.items()}
    array = np.asarray(points, dtype=float)
    if array.ndim == 1 and name:
        return {name: array}
    return {f"{name or 'p'}{i}": column for i, column in enumerate(array.reshape(len(array), -1).T)}
