"""A dataset: a likelihood over named parameters, with the priors of its own nuisance parameters."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats
from cosmotension.core.calling import call_checked, each_in_turn, teach_jax_parameters
from cosmotension.core.distributions import same_distribution
from cosmotension.core.errors import InputError
from cosmotension.core.notes import Note
from cosmotension.core.parameters import Columns, Parameters, Point
from cosmotension.core.prior import Prior
from cosmotension.core.problem import DataRecord, InMemory

PosteriorCheck = Callable[[Columns, Floats], None]


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Dataset:
    """A log-likelihood over named parameters.

    Args:
        log_likelihood: A function that takes (n,) arrays by name and returns (n,).
        prior: The prior on its nuisance parameters.
        name: Its name in tables and messages.
        fast: Parameters that are cheap to vary while the others stay fixed.
        vectorized: False if the function takes one point at a time, as floats by name.
        check: Called with a finished run's posterior (columns, and weights that sum to 1). It raises
            `InputError` if the likelihood cannot be trusted there, as outside an emulator's domain.
        citation: The papers to cite for it.
        reads: Parameters that it depends on. Those that it looks up at most points need no listing.
        overlaps: Names for the observations behind it, such as "the SH0ES distance ladder". Two
            datasets that share one are not independent, and are refused together.
        needs: Such names for observations without which it is not valid. Another dataset in the same
            run must list each among its `overlaps`.
        key: For a built-in dataset, the name that identifies it in every program.
        theory: The name of the theory that makes its predictions.
        warnings: Doubts about the data, which every run of it carries.
        check_prior: Called with a run's whole prior before it starts. It raises `InputError` if the
            likelihood would ignore a parameter that it should depend on.
    """

    function: Callable[[Any], Any]
    prior: Prior
    name: str
    fast: tuple[str, ...]
    vectorized: bool
    check: PosteriorCheck | None
    citation: str
    reads: tuple[str, ...]
    overlaps: tuple[str, ...]
    needs: tuple[str, ...]
    key: str
    theory: str
    warnings: tuple[Note, ...]
    check_prior: Callable[[Prior], None] | None = None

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
        reads: Collection[str] = (),
        overlaps: Collection[str] = (),
        needs: Collection[str] = (),
        key: str = "",
        theory: str = "",
        warnings: Sequence[Note] = (),
        check_prior: Callable[[Prior], None] | None = None,
    ) -> None:
        if not callable(log_likelihood):
            raise InputError(f"a Dataset takes a log-likelihood function, not {log_likelihood!r}.")
        if not isinstance(prior, Prior | None):
            raise InputError(f"a Dataset's prior is a Prior, not {prior!r}.")
        vars(self).update(
            function=log_likelihood,
            prior=prior or Prior({}),
            name=name or getattr(log_likelihood, "__name__", "dataset"),
            fast=_names(fast),
            vectorized=vectorized,
            check=check,
            citation=citation,
            reads=_names(reads),
            overlaps=tuple(sorted(_names(overlaps))),
            needs=_names(needs),
            key=key,
            theory=theory,
            warnings=tuple(warnings),
            check_prior=check_prior,
        )

    @property
    def record(self) -> DataRecord:
        """What a run can say of this dataset without calling it."""
        return DataRecord(
            self.name, key=self.key, theory=self.theory, overlaps=self.overlaps, code=InMemory(self)
        )

    def log_likelihood(self, parameters: Mapping[str, ArrayLike]) -> Floats:
        """log L at points given by name, in the shape to which the arrays broadcast: (n,) at the least.

        Raises:
            InputError: If the function raises, or returns NaN, +inf, a masked value or the wrong shape.
        """
        if isinstance(parameters, Parameters):
            return call_checked(self.name, self.call, parameters, self.vectorized)
        arrays = {name: np.asarray(values, dtype=float) for name, values in parameters.items()}
        shapes = {name: values.shape for name, values in arrays.items()}
        try:
            shape = np.broadcast_shapes((1,), *shapes.values())
        except ValueError:
            raise InputError(f"the parameters' shapes do not fit together: {shapes}.") from None
        columns = {name: np.broadcast_to(values, shape).flatten() for name, values in arrays.items()}
        return self.log_likelihood(Parameters(columns, self.prior.derived)).reshape(shape)

    def call(self, points: Parameters) -> Any:
        """Whatever the function returns for a batch, unchecked."""
        teach_jax_parameters()
        if self.vectorized:
            return self.function(points)
        return each_in_turn(self.function, (Point(points, row) for row in range(points.size)))

    def __repr__(self) -> str:
        nuisance = f", nuisance parameters {', '.join(self.prior.names)}" if self.prior.names else ""
        return f"Dataset({self.name}{nuisance})"


def _names(given: Collection[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def refuse_overlaps(datasets: Sequence[Dataset]) -> None:
    """Refuse datasets whose product would count some data twice, or lacks data that one of them needs."""
    for first, second in combinations(datasets, 2):
        is_repeat = first.function == second.function
        cause = f"{first.name} is given twice" if is_repeat else first.record.overlap(second.record)
        if cause:
            raise InputError(f"{cause}, which would count the same data twice. Use only one of the two.")
    held = {observation for dataset in datasets for observation in dataset.overlaps}
    for dataset in datasets:
        for observation in set(dataset.needs) - held:
            raise InputError(
                f"{dataset.name} is valid only beside {observation}, on its own side of a comparison. "
                "Add a dataset that holds them, or use a form of it that is marginalised over them."
            )


def joint_prior(datasets: Sequence[Dataset], shared: Prior) -> Prior:
    """The shared prior and every dataset's nuisance parameters. The shared prior overrides a dataset's."""
    prior, settled = shared, {*shared.names, *shared.derived}
    for dataset in datasets:
        for name in set(dataset.prior.names) & set(prior.names) - settled:
            new, old = dataset.prior.distributions[name], prior.distributions[name]
            if not same_distribution(new, old):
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
