"""A batch of points, by parameter name."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError, unknown, users_call

Columns = Mapping[str, Floats]
Derived = Mapping[str, Callable[[Columns], Floats]]


class UnknownParameter(InputError, KeyError):
    """A likelihood or a cut asked for a parameter that the prior lacks."""

    def __init__(self, name: str, valid: Sequence[str]) -> None:
        super().__init__(name, valid)
        self.name = name

    def __str__(self) -> str:
        return str(unknown("parameter", *self.args))


class Parameters(Mapping[str, Floats]):
    """Sampled columns, and derived ones that are computed once, when first asked for."""

    def __init__(self, sampled: Columns, derived: Derived) -> None:
        self._columns = dict(sampled)
        self._sampled = tuple(sampled)
        self._derived = derived

    def __getitem__(self, name: str) -> Floats:
        if name not in self._columns:
            if name not in self._derived:
                raise UnknownParameter(str(name), [*self, *self._derived])
            self._columns[name] = users_call(f"the derived parameter {name}", self._derived[name], self)
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns or name in self._derived

    # Iteration leaves derived parameters out, so that `f(**p)` computes none of them.
    def __iter__(self) -> Iterator[str]:
        return iter(self._sampled)

    def __len__(self) -> int:
        return len(self._sampled)
