"""A run's parameters, which stay in their files until they are asked for."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Bools, Floats, Ints, read_only, take_columns, take_rows
from cosmotension.core.errors import InputError, unknown
from cosmotension.core.parameters import Columns


@dataclass(frozen=True)
class Stored:
    """A loader of parameters. `read` makes one pass for some `columns`, of some rows or (None) all."""

    read: Callable[[Sequence[int], Ints | None], Floats]
    columns: Sequence[int]

    def __call__(self) -> Floats:
        return self.read(self.columns, None)

    def __getitem__(self, kept: Ints | Bools | slice) -> "Stored":
        if isinstance(kept, slice):
            return Stored(lambda columns, rows: take_rows(self.read(columns, None)[kept], rows), self.columns)
        places = np.flatnonzero(kept) if kept.dtype == bool else kept.astype(np.int64, copy=False)
        return Stored(
            lambda columns, rows: self.read(columns, places if rows is None else places[rows]), self.columns
        )


@dataclass(frozen=True)
class Recipe:
    """How to compute a column from a run's own `inputs`."""

    inputs: tuple[str, ...]
    compute: Callable[[Columns], Any]

    @classmethod
    def column(cls, name: str) -> "Recipe":
        """One of the run's columns, as it is."""
        return cls((name,), lambda columns: columns[name])

    @classmethod
    def constant(cls, value: float) -> "Recipe":
        """A value that is the same at every point."""
        return cls((), lambda columns: value)

    @classmethod
    def of(cls, formula: Callable[..., Floats], parts: Sequence["Recipe"]) -> "Recipe":
        """A formula that takes the columns of other recipes."""
        inputs = tuple(dict.fromkeys(name for part in parts for name in part.inputs))
        return cls(inputs, lambda columns: formula(*(part.compute(columns) for part in parts)))

    def scaled(self, factor: float) -> "Recipe":
        """The same, times a factor."""
        return self if factor == 1 else Recipe.of(lambda values: factor * values, [self])


Source = ArrayLike | Callable[[], Floats] | None
"""Parameters, (n, d), or a function that loads them."""


class Samples:
    """The named parameters of `size` points, of which a run keeps `rows` (None for all)."""

    def __init__(
        self, source: Source, names: Sequence[str] | None, size: int, rows: Ints | None = None
    ) -> None:
        self._size, self._rows = size, rows
        if callable(source):
            self._load, self.names = source, tuple(names or ())
        else:
            table, self.names = _named_table(source, names, size)
            self.table = self._checked(table.copy() if rows is None else table)

    @cached_property
    def table(self) -> Floats:
        """The parameters, (n, d), in the order of `names`."""
        return self._checked(self._load())

    @property
    def loader(self) -> Stored:
        """These parameters, for another run with the same points."""

        def read(columns: Sequence[int], rows: Ints | None) -> Floats:
            return self.columns([self.names[i] for i in columns], rows)

        return Stored(read, range(len(self.names)))

    def columns(self, names: Sequence[str], rows: Ints | None = None) -> Floats:
        """Some parameters of some or all of the points, reading no others where that can be avoided."""
        if rows is not None and names and "table" not in vars(self) and isinstance(self._load, Stored):
            self._refuse_repeated(names)
            load = self._load if self._rows is None else self._load[self._rows]
            return load.read([load.columns[self.place(name)] for name in names], rows)
        fewer = self.only(names)
        return take_columns(take_rows(fewer.table, rows), [fewer.place(name) for name in names])

    def computed(self, recipes: Mapping[str, Recipe]) -> "Samples":
        """Other columns for the same points, which are computed from these when they are asked for."""
        in_order = list(recipes.values())

        def read(places: Sequence[int], rows: Ints | None) -> Floats:
            needed = list(dict.fromkeys(name for i in places for name in in_order[i].inputs))
            columns = dict(zip(needed, self.columns(needed, rows).T, strict=True))
            table = np.empty((len(self if rows is None else rows), len(places)))
            with np.errstate(all="ignore"):  # prior draws may be unphysical, and then give NaN
                for column, i in zip(table.T, places, strict=True):
                    column[:] = in_order[i].compute(columns)
            return table

        return Samples(Stored(read, range(len(recipes))), list(recipes), len(self))

    def place(self, name: str) -> int:
        """The column that holds a parameter."""
        if name not in self.names:
            raise unknown("parameter", name, self.names)
        return self.names.index(name)

    def only(self, names: Collection[str]) -> "Samples":
        """These samples without their other parameters, if that saves reading them."""
        if "table" in vars(self) or not isinstance(self._load, Stored) or set(self.names) <= set(names):
            return self
        places = zip(self.names, self._load.columns, strict=True)
        kept = {name: column for name, column in places if name in names}
        return Samples(Stored(self._load.read, list(kept.values())), list(kept), self._size, self._rows)

    def _checked(self, table: Floats) -> Floats:
        if table.shape != (self._size, len(self.names)):
            raise InputError(
                f"samples has shape {table.shape}, but there are {self._size} points "
                f"and {len(self.names)} names."
            )
        self._refuse_repeated(self.names)
        return read_only(take_rows(table, self._rows))

    def _refuse_repeated(self, names: Sequence[str]) -> None:
        for name in names:
            if self.names.count(name) > 1:
                raise InputError(f"two parameters are named {name!r}.")

    def __len__(self) -> int:
        return self._size if self._rows is None else len(self._rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Samples, (self.table, self.names, len(self))


def _named_table(source: Any, names: Sequence[str] | None, size: int) -> tuple[Floats, tuple[str, ...]]:
    """An array and its names, from an array, a DataFrame or a dictionary of columns."""
    headings = list(source) if isinstance(source, dict) else list(getattr(source, "columns", ()))
    if headings and all(isinstance(heading, str) for heading in headings):
        names = headings if names is None else names
        chosen = names if set(names) <= set(headings) else headings
        source = np.column_stack([source[heading] for heading in chosen])
    try:
        table = np.empty((size, 0)) if source is None else np.asarray(source, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"samples must be a table of numbers, (n, d): {error}") from error
    if table.ndim < 2:
        table = table.reshape(-1, 1)
    return table, tuple([f"p{i}" for i in range(table.shape[1])] if names is None else names)
