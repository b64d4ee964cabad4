"""A nested run: each point's log-likelihood and the contour on which it was born."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.runs.draws import Draws, gaussian_draws
from cosmotension.runs.info import RunInfo
from cosmotension.runs.insertion import insertion_p
from cosmotension.runs.run import LOG_ZERO, Diagnostics, Run, Samples, checked_log_l, kish
from cosmotension.runs.volumes import VolumeBlocks, live_counts, log_widths
from cosmotension.runs.weighted import WeightedRun

UNFINISHED_SHARE = 0.5
"""Samplers' default stopping rules leave up to 40% of the evidence in the live points."""
INSERTION_ALARM = 1e-3


@dataclass(frozen=True, kw_only=True)
class Refinement:
    """The sampler's second stage: posterior samples, and (log Z, ⟨log L⟩, d) with their covariance."""

    posterior: WeightedRun
    mean: ArrayLike
    covariance: ArrayLike


class NestedRun(Run):
    """Dead and final live points, in any order. The live count follows from births and deaths.

    A point drawn from the whole prior has the birth −inf, NaN or the sampler's log-zero. Such a
    point may have zero likelihood, and then counts as prior volume. The run is kept sorted by log L.
    With a `refinement`, `stats` and `posterior` come from it, and `nested_stage` is the run without.
    `births_known` is False where the births stand only for a live count.
    """

    def __init__(
        self,
        *,
        log_l: ArrayLike,
        log_l_birth: ArrayLike,
        samples: Samples = None,
        names: Sequence[str] | None = None,
        info: RunInfo | None = None,
        refinement: Refinement | None = None,
        births_known: bool = True,
    ) -> None:
        deaths = checked_log_l(log_l)
        births = _checked_births(log_l_birth, deaths)
        rows = np.argsort(deaths, kind="stable")
        rows = rows[((deaths > births) | (births == -np.inf))[rows]]
        self.log_l, self.log_l_birth = checked_log_l(deaths[rows]), births[rows]
        self.nlive = live_counts(self.log_l, self.log_l_birth)
        self.refinement, self.births_known = refinement, births_known
        self.info = info or RunInfo()
        if dropped := len(deaths) - len(rows):
            note = f"{dropped} of {len(deaths)} points were not above their birth contour, and were left out."
            self.info = replace(self.info, warnings=(*self.info.warnings, note))
        self._set_samples(samples, names, len(deaths), rows)

        self.log_widths = log_widths(self.nlive)
        """log ½(X_{i-1} − X_{i+1}): each point's share of the prior, at the mean volumes."""
        log_weights = self.log_widths + (self.log_l - self.log_l[-1])
        weights = np.exp(log_weights - log_weights.max())
        self.weights = weights / weights.sum()

    @classmethod
    def from_live_counts(
        cls,
        *,
        log_l: ArrayLike,
        nlive: ArrayLike,
        samples: Samples = None,
        names: Sequence[str] | None = None,
        info: RunInfo | None = None,
    ) -> "NestedRun":
        """A run whose sampler kept no births.

        `nlive` is the live count at each death, in order of log L; or one number, for a constant
        count whose final live points are included.
        """
        deaths = np.maximum(checked_log_l(log_l), -1e300)  # so that a birth at zero is not the prior's
        remaining = np.arange(len(deaths), 0, -1)
        counts = np.minimum(np.asarray(nlive, dtype=np.int64), remaining)
        born = np.diff(counts, prepend=1, append=0) + 1
        if counts.min() < 1 or born.min() < 0:
            raise InputError("the live count must be positive, and can fall by only one at each death.")
        order = np.argsort(deaths, kind="stable")
        births = np.empty(len(deaths))
        births[order] = np.repeat(np.append(-np.inf, deaths[order]), born)
        return cls(
            log_l=deaths, log_l_birth=births, samples=samples, names=names, info=info, births_known=False
        )

    @property
    def nested_stage(self) -> "NestedRun":
        """The run without its refinement: the paper's plain method."""
        plain = self.with_info()
        plain.refinement = None
        for cached in ("parameters", "diagnostics"):
            vars(plain).pop(cached, None)
        return plain

    @cached_property
    def posterior(self) -> WeightedRun:
        if self.refinement:
            return self.refinement.posterior.with_info(**vars(self.info))
        return WeightedRun(
            log_l=self.log_l,
            weights=self.weights,
            samples=lambda: self.samples,
            names=self.names,
            info=self.info,
        )

    def draws(self, size: int, rng: np.random.Generator) -> Draws:
        if self.refinement:
            log_z, mean_log_l, d = gaussian_draws(self.refinement.mean, self.refinement.covariance, size, rng)
            return Draws(log_z, mean_log_l, d)
        return VolumeBlocks(self.log_l, self.nlive, self.weights).draws(size, rng)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        last_birth = self.log_l_birth.max()
        return Diagnostics(
            points=len(self),
            effective_samples=kish(self.refinement.posterior.weights if self.refinement else self.weights),
            live_points=round(float(self.weights @ self.nlive)),
            live_evidence=float(self.weights[self.log_l > last_birth].sum()),
            insertion_p=insertion_p(self.log_l, self.log_l_birth) if self.births_known else None,
        )

    def warnings(self, draws: Draws) -> tuple[str, ...]:
        found = list(self.info.warnings)
        if self.refinement:  # its results do not rest on the nested stage's volumes
            return tuple(found)
        checks = self.diagnostics
        ends_on_plateau = (
            self.log_l[-1] == self.log_l[-2] and self.weights[self.log_l == self.log_l[-1]].sum() > 0.5
        )
        if (checks.live_evidence or 0) > UNFINISHED_SHARE and not ends_on_plateau:
            found.append(
                f"the run is unfinished: its live points still hold {checks.live_evidence:.0%} of the "
                "evidence. Let the sampler finish before using these numbers."
            )
        if checks.insertion_p is not None and checks.insertion_p < INSERTION_ALARM:
            found.append(
                f"the insertion-index test fails (p = {checks.insertion_p:.1g}): new points were not drawn "
                "fairly inside the contours, so log Z may be off by more than its error."
            )
        if (logged := self.info.logged_log_z) and draws.log_z is not None:
            # Both come from the same points, so they should agree far inside the error.
            rebuilt = Estimate.of(draws.log_z)
            if abs(rebuilt.value - logged.value) > max(draws.log_z.std() / 2, 0.05):
                found.append(f"log Z rebuilt from the points is {rebuilt}, but the sampler logged {logged}.")
        return tuple(found)


def _checked_births(log_l_birth: ArrayLike, log_l: Floats) -> Floats:
    """The birth contours, with −inf for the prior."""
    births = np.array(log_l_birth, dtype=float)
    if births.shape != log_l.shape:
        raise InputError(f"log_l_birth has shape {births.shape}, but log_l has {log_l.shape}.")
    births[np.isnan(births)] = -np.inf
    from_prior = births == births.min()
    if births.min() > max(log_l.min(), LOG_ZERO) or np.mean(births > log_l.clip(LOG_ZERO)) > 0.5:
        raise InputError("the points lie below their birth contours: are log_l and log_l_birth swapped?")
    if np.sum(~from_prior & (births > LOG_ZERO) & (births < log_l.min())) > from_prior.sum():
        raise InputError(
            "the start of the run is missing: points were born on contours that it does not hold."
        )
    births[from_prior] = -np.inf
    return births
