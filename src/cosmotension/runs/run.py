"""What every kind of run has: points with likelihoods and weights, and statistics drawn from them."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.errors import InputError, unknown
from cosmotension.core.estimate import Estimate, Posterior
from cosmotension.runs.draws import Draws, generator
from cosmotension.runs.info import RunInfo

if TYPE_CHECKING:
    from cosmotension.runs.weighted import WeightedRun

Samples = ArrayLike | Callable[[], Floats] | None
"""Parameters, (n, d), or a function that loads them when they are first asked for."""

LOG_ZERO = -1e29
"""Samplers write log 0 as −1e30, −0.99e30 or −1e300: anything below this."""


@dataclass(frozen=True)
class Diagnostics:
    """Checks on a run. Those that do not apply to its kind are None."""

    points: int
    effective_samples: float
    live_points: int | None = None
    """The posterior-weighted mean number of live points."""
    live_evidence: float | None = None
    """The share of the evidence in the points that were live when the run stopped."""
    insertion_p: float | None = None
    """The p-value of the insertion-index test."""
    r_minus_one: float | None = None
    """Gelman and Rubin's R − 1 on log L."""


@dataclass(frozen=True, repr=False)
class Stats:
    """One run's log Z (Eq. 1), D (Eq. 2), d (Eq. 3) and ⟨log L⟩. None is what its input cannot give."""

    log_z: Estimate | None
    d_kl: Estimate | None
    d: Estimate
    mean_log_l: Estimate
    warnings: tuple[str, ...]
    diagnostics: Diagnostics

    def __repr__(self) -> str:
        values = f"log_z={self.log_z}, d_kl={self.d_kl}, d={self.d}, mean_log_l={self.mean_log_l}"
        return f"Stats({values})" + "".join(f"\n  warning: {warning}" for warning in self.warnings)


class Run(ABC):
    """Points in parameter space with their log-likelihoods and posterior weights, which sum to 1."""

    log_l: Floats
    weights: Floats
    names: tuple[str, ...]
    info: RunInfo

    def _set_samples(
        self, samples: Samples, names: Sequence[str] | None, given: int, rows: Ints | None = None
    ) -> None:
        """Attach the parameters of the `given` points, of which the run keeps `rows`."""
        self._rows, self._given = rows, given
        if callable(samples):
            self._load, self.names = samples, tuple(names or ())
            return
        table = np.empty((given, 0)) if samples is None else np.asarray(samples, dtype=float)
        table = table[:, None] if table.ndim == 1 else table
        generic = (f"p{i}" for i in range(table.shape[-1] if table.ndim else 0))
        self.names = tuple(generic if names is None else names)
        self.samples = self._kept(table)

    def _kept(self, table: Floats) -> Floats:
        if table.shape != (self._given, len(self.names)):
            raise InputError(
                f"samples has shape {table.shape}, but there are {self._given} points "
                f"and {len(self.names)} names."
            )
        if len(set(self.names)) < len(self.names):
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise InputError(f"two parameters are named {twice!r}.")
        return table if self._rows is None else table[self._rows]

    @cached_property
    def samples(self) -> Floats:
        """The parameters, (n, d), in the order of `names`."""
        return self._kept(self._load())

    def __getitem__(self, name: str) -> Floats:
        if name not in self.names:
            raise unknown("parameter", name, self.names)
        return self.samples[:, self.names.index(name)]

    @property
    @abstractmethod
    def posterior(self) -> "WeightedRun":
        """The best weighted sample of the posterior that the run has."""

    @cached_property
    def parameters(self) -> dict[str, Posterior]:
        """Each parameter's posterior, leaving out columns that are not finite."""
        best = self.posterior
        finite = (name for name in best.names if np.isfinite(best[name][best.weights > 0]).all())
        return {name: Posterior.of(best[name], best.weights) for name in finite}

    @abstractmethod
    def draws(self, size: int, rng: np.random.Generator) -> Draws:
        """Draws of (log Z, ⟨log L⟩, d) that show their numerical errors."""

    @property
    @abstractmethod
    def diagnostics(self) -> Diagnostics: ...

    @abstractmethod
    def warnings(self, draws: Draws) -> tuple[str, ...]:
        """Reasons to doubt these draws, beginning with `info.warnings`."""

    def stats(self, *, draws: int = 1000, seed: int = 0) -> Stats:
        """log Z, D, d and ⟨log L⟩: the mean and standard deviation of `draws` draws."""
        drawn = self.draws(draws, generator(draws, seed))
        log_z, d_kl = (
            None if values is None else Estimate.of(values, has_error=drawn.log_z_has_error)
            for values in (drawn.log_z, drawn.d_kl)
        )
        d, mean_log_l = Estimate.of(drawn.d), Estimate.of(drawn.mean_log_l)
        return Stats(log_z, d_kl, d, mean_log_l, self.warnings(drawn), self.diagnostics)

    def with_info(self, **changes: Any) -> Self:
        """The same run, with some fields of `info` changed."""
        other = copy.copy(self)
        other.info = replace(self.info, **changes)
        vars(other).pop("posterior", None)  # a cached posterior carries the old info
        return other

    def __len__(self) -> int:
        return len(self.log_l)

    def __repr__(self) -> str:
        label = f"{self.info.label}: " if self.info.label else ""
        return f"{type(self).__name__}({label}{len(self):,} points, {len(self.names)} parameters)"


def checked_log_l(log_l: ArrayLike) -> Floats:
    """A run's log-likelihoods as an array, refused if they cannot be a run's."""
    values = np.asarray(log_l, dtype=float)
    if values.ndim != 1 or len(values) < 2:
        raise InputError(f"log_l must list at least two points, but has shape {values.shape}.")
    if len(bad := np.flatnonzero(~(values < np.inf))):
        raise InputError(f"log_l[{bad[0]}] is {values[bad[0]]}: it must be a number, or -inf for zero.")
    if values.max() <= LOG_ZERO:
        raise InputError("every point has zero likelihood, so the run has no posterior.")
    return values


def kish(weights: Floats) -> float:
    """Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ weights))
