"""The prior π(θ): independent distributions, less any region that is cut out."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.distributions import Distribution, describe
from cosmotension.core.errors import InputError, users_call
from cosmotension.core.parameters import Columns, Derived, Parameters

Cut = Callable[[Columns], Bools]


@dataclass(frozen=True, repr=False)
class Prior:
    """Named parameters and their distributions.

    `where` takes (n,) arrays by name and says which points are allowed. The prior is renormalised
    over them, as in the paper's Fig. 6. `derived` maps further names to functions of the same
    arrays: cuts and likelihoods can ask for them, and runs store them.
    """

    distributions: Mapping[str, Distribution]
    _: KW_ONLY
    where: Cut | None = None
    derived: Derived = field(default_factory=dict)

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
        allowed = np.asarray(users_call("the prior's `where`", self.where, self.columns(theta)))
        if allowed.dtype != bool or allowed.shape not in {(), (len(theta),)}:
            raise InputError(
                f"`where` must return one True or False a point; for {len(theta)} points "
                f"it returned {allowed.dtype} of shape {allowed.shape}."
            )
        return allowed if allowed.ndim else np.full(len(theta), allowed)

    def extended(self, other: "Prior") -> "Prior":
        """This prior, with the parameters of `other` that it neither samples nor derives, under both cuts."""
        known = {*self.distributions, *self.derived}
        extra = {name: each for name, each in other.distributions.items() if name not in known}
        both = self.where and other.where and self.where is not other.where
        return Prior(
            {**self.distributions, **extra},
            where=_BothCuts(self, other) if both else self.where or other.where,
            derived={**other.derived, **self.derived},
        )

    def describe(self) -> dict[str, dict[str, list[float]]]:
        """The distributions as plain data. The cut is code, and is not described."""
        return {name: describe(distribution) for name, distribution in self.distributions.items()}

    def __repr__(self) -> str:
        return f"Prior({self.distributions!r}{', where=...' if self.where else ''})"


@dataclass(frozen=True)
class _BothCuts:
    """A class rather than a closure, so that it can be sent to workers."""

    first: Prior
    second: Prior

    def __call__(self, p: Columns) -> Bools:
        assert self.first.where and self.second.where
        return self.first.where(p) & self.second.where(p)
