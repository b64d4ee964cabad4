"""The prior π(θ): independent distributions, less any region that is cut out."""

import functools
import operator
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from cosmotension.core.arrays import Bools, Floats, filled
from cosmotension.core.distributions import Distribution, describe
from cosmotension.core.errors import InputError, users_call
from cosmotension.core.parameters import Columns, Derived, Parameters

Cut = Callable[[Columns], Bools]


@dataclass(frozen=True)
class ModelRecord:
    """Which cosmological model a prior is for: its name, its parameters and the values that it fixes."""

    name: str
    parameters: tuple[str, ...] = ()
    fixed: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class Prior:
    """Named parameters and their distributions.

    Args:
        distributions: A distribution for each sampled parameter, as in `{"H0": Uniform(50, 90)}`.
        where: A function of (n,) arrays by name that says which points are allowed. The prior is
            renormalised over them, as in the paper's Fig. 6.
        derived: Further names, each with a function of the same arrays. Cuts and likelihoods can ask
            for them, and runs store them.
        model: The cosmological model, which `model(prior)` fills in.
    """

    distributions: Mapping[str, Distribution]
    _: KW_ONLY
    where: Cut | None = None
    derived: Derived = field(default_factory=dict)
    model: ModelRecord | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.distributions, Mapping):
            raise InputError('a Prior takes names and distributions, as in Prior({"x": Uniform(0, 1)}).')
        for name, distribution in self.distributions.items():
            if not isinstance(name, str) or not hasattr(distribution, "ppf"):
                raise InputError(
                    f"the prior on {name!r} is {distribution!r}: give a name and a distribution, "
                    "such as Uniform(0, 1) or any object with a ppf method."
                )
        derived = {name: rule for name, rule in self.derived.items() if name not in self.distributions}
        object.__setattr__(self, "distributions", dict(self.distributions))
        object.__setattr__(self, "derived", derived)

    @property
    def names(self) -> tuple[str, ...]:
        """The sampled parameters, in column order."""
        return tuple(self.distributions)

    @property
    def cuts(self) -> tuple[Cut, ...]:
        """The separate cuts that make up `where`."""
        if isinstance(self.where, _AllCuts):
            return self.where.cuts
        return (self.where,) if self.where else ()

    def transform(self, u: Floats) -> Floats:
        """Points (n, d) of the unit cube, as parameters. The cut is not applied."""
        theta = np.empty((len(self.distributions), len(u)))
        for row, column, distribution in zip(theta, u.T, self.distributions.values(), strict=True):
            row[:] = distribution.ppf(column)
        return theta.T

    def columns(self, theta: Floats) -> Parameters:
        """Points (n, d) by name, with the derived parameters on demand."""
        return Parameters(dict(zip(self.distributions, theta.T, strict=True)), self.derived)

    def allows(self, theta: Floats) -> Bools:
        """Which of the points (n, d) survive the cut."""
        if self.where is None:
            return np.ones(len(theta), dtype=bool)
        return apply_cut(self.where, self.columns(theta))

    def extended(self, other: "Prior") -> "Prior":
        """This prior, with the parameters of `other` that it neither samples nor derives, under both cuts."""
        known = {*self.distributions, *self.derived}
        extra = {name: each for name, each in other.distributions.items() if name not in known}
        cuts = (*self.cuts, *(cut for cut in other.cuts if cut not in self.cuts))
        return Prior(
            {**self.distributions, **extra},
            where=_AllCuts(cuts) if len(cuts) > 1 else self.where or other.where,
            derived={**other.derived, **self.derived},
            model=self.model or other.model,
        )

    def describe(self) -> dict[str, dict[str, list[float]]]:
        """The distributions as plain data. The cut is code, and is not described."""
        return {name: describe(distribution) for name, distribution in self.distributions.items()}

    def __repr__(self) -> str:
        return f"Prior({self.distributions!r}{', where=...' if self.where else ''})"


def apply_cut(cut: Cut, points: Parameters) -> Bools:
    """Which of the points a user's cut allows. A masked answer allows nothing."""
    allowed = filled(users_call("the prior's `where`", cut, points), False)
    if allowed.dtype != bool or allowed.shape not in {(), (points.size,)}:
        raise InputError(
            f"`where` must return one True or False per point; for {points.size} points "
            f"it returned {allowed.dtype} of shape {allowed.shape}."
        )
    return allowed if allowed.ndim else np.full(points.size, allowed)


@dataclass(frozen=True)
class _AllCuts:
    """Several cuts at once. It is a class rather than a closure, so that it can be sent to workers."""

    cuts: tuple[Cut, ...]

    def __call__(self, p: Columns) -> Bools:
        return functools.reduce(operator.and_, (cut(p) for cut in self.cuts))
