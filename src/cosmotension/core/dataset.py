"""A dataset: a likelihood over named parameters, with the priors of its own nuisance parameters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import describe
from cosmotension.core.errors import InputError
from cosmotension.core.parameters import Columns, Parameters
from cosmotension.core.prior import Prior

PosteriorCheck = Callable[[Columns, Floats], None]


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Dataset:
    """A log-likelihood that takes (n,) arrays by name and returns (n,).

    prior: its nuisance parameters.
    fast: parameters that are cheap to vary while the others stay fixed.
    vectorized: False if the function takes one point at a time, as floats by name.
    check: called with a finished run's posterior (columns, weights that sum to 1); it raises
        InputError if the likelihood cannot be trusted there, as outside an emulator's domain.
    """

    function: Callable[[Any], Any]
    prior: Prior
    name: str
    fast: tuple[str, ...]
    vectorized: bool
    check: PosteriorCheck | None
    citation: str

    def __init__(
        self,
        log_likelihood: Callable[[Any], Any],
        *,
        prior: Prior | None = None,
        name: str = "",
        fast: Sequence[str] = (),
        vectorized: bool = True,
        check: PosteriorCheck | None = None,
        citation: str = "",
    ) -> None:
        if not callable(log_likelihood):
            raise InputError(f"a Dataset takes a log-likelihood function, not {log_likelihood!r}.")
        if not isinstance(prior, Prior | None):
            raise InputError(f"a Dataset's prior is a Prior, not {prior!r}.")
        vars(self).update(
            function=log_likelihood,
            prior=prior or Prior({}),
            name=name or getattr(log_likelihood, "__name__", "dataset"),
            fast=(fast,) if isinstance(fast, str) else tuple(fast),
            vectorized=vectorized,
            check=check,
            citation=citation,
        )

    def log_likelihood(self, parameters: Mapping[str, ArrayLike]) -> Floats:
        """log L at points given by name, in the shape to which the arrays broadcast: (n,) at the least."""
        if not isinstance(parameters, Parameters):
            arrays = {name: np.asarray(values, dtype=float) for name, values in parameters.items()}
            shapes = {name: values.shape for name, values in arrays.items()}
            try:
                shape = np.broadcast_shapes((1,), *shapes.values())
            except ValueError:
                raise InputError(f"the parameters' shapes do not fit together: {shapes}.") from None
            columns = {name: np.broadcast_to(values, shape).flatten() for name, values in arrays.items()}
            log_l = self.log_likelihood(Parameters(columns, self.prior.derived))
            return log_l.reshape(shape) if len(shape) > 1 else log_l
        if self.vectorized:
            return np.asarray(self.function(parameters), dtype=float)
        size = len(next(iter(parameters.values())))
        return np.array([self.function(_Point(parameters, i)) for i in range(size)], dtype=float)

    def __repr__(self) -> str:
        nuisance = f", nuisance parameters {', '.join(self.prior.names)}" if self.prior.names else ""
        return f"Dataset({self.name}{nuisance})"


class _Point(Mapping[str, float]):
    """One point of a batch."""

    def __init__(self, batch: Parameters, index: int) -> None:
        self._batch, self._index = batch, index

    def __getitem__(self, name: str) -> float:
        return float(self._batch[name][self._index])

    def __iter__(self) -> Any:
        return iter(self._batch)

    def __len__(self) -> int:
        return len(self._batch)


def joint_prior(datasets: Sequence[Dataset], shared: Prior) -> Prior:
    """The shared prior and every dataset's nuisance parameters. The shared prior overrides a dataset's."""
    prior, settled = shared, {*shared.names, *shared.derived}
    for dataset in datasets:
        for name in set(dataset.prior.names) & set(prior.names) - settled:
            new, old = dataset.prior.distributions[name], prior.distributions[name]
            if describe(new) != describe(old):
                raise InputError(
                    f"two datasets put different priors on {name!r} ({old!r} and {new!r}). "
                    "Rename one parameter, or state the prior among the shared ones."
                )
        ours, theirs = ({**each.distributions, **each.derived} for each in (dataset.prior, prior))
        for name in (*dataset.prior.derived, *prior.derived):
            if name not in settled and name in ours and name in theirs and ours[name] != theirs[name]:
                raise InputError(
                    f"{dataset.name} and another dataset define {name!r} in different ways. "
                    "Rename one, or derive it with the same function in both."
                )
        prior = prior.extended(dataset.prior)
    return prior
