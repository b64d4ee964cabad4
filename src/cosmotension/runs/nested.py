"""A nested run: each point's log-likelihood and the contour on which it was born."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats, Ints, read_only
from cosmotension.core.calling import LOG_ZERO
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.core.moments import effective_size
from cosmotension.core.notes import UNFINISHED, Note
from cosmotension.runs import tuning, volumes
from cosmotension.runs.draws import Draws
from cosmotension.runs.error_models import ErrorModel, VolumeErrors
from cosmotension.runs.info import RunInfo
from cosmotension.runs.insertion import insertion_p
from cosmotension.runs.run import Diagnostics, Run, checked_log_l
from cosmotension.runs.samples import Recipe, Samples, Source
from cosmotension.runs.weighted import WeightedRun


@dataclass(frozen=True, init=False, repr=False, eq=False)
class NestedRun(Run):
    """A nested sampler's dead and final live points, given in any order and kept sorted by log L.

    Args:
        log_l: Each point's log-likelihood, (n,).
        log_l_birth: The contour on which each was born. A point from the whole prior has −inf, NaN or the
            sampler's log-zero. It may have zero likelihood, and then counts as prior volume.
        samples: The parameters: an array (n, d), a DataFrame, or a dictionary of columns.
        names: The parameters' names, where `samples` has none.
        info: What else is known.
        refinement: The sampler's second stage, from which `stats` and `posterior` then come.
        births_known: False where the births stand only for a live count.

    Attributes:
        nlive: The live count at each death, which follows from the births.
    """

    log_l_birth: Floats
    nlive: Ints
    refinement: WeightedRun | None
    births_known: bool

    def __init__(
        self,
        *,
        log_l: ArrayLike,
        log_l_birth: ArrayLike,
        samples: Source = None,
        names: Sequence[str] | None = None,
        info: RunInfo | None = None,
        refinement: WeightedRun | None = None,
        births_known: bool = True,
    ) -> None:
        deaths = checked_log_l(log_l)
        births = _checked_births(log_l_birth, deaths)
        was_live = (deaths > births) | (births == -np.inf)
        rows = np.argsort(deaths, kind="stable")
        rows = rows[was_live[rows]]
        info = info or RunInfo()
        if dropped := len(deaths) - len(rows):
            text = f"{dropped} of {len(deaths)} points were not above their birth contour, and were left out."
            info = replace(info, warnings=(*info.warnings, Note("points-left-out", text)))
        stored = Samples(samples, names, len(deaths), rows)

        deaths, births = checked_log_l(deaths[rows]), births[rows]
        nlive = volumes.live_counts(deaths, births)
        log_weights = volumes.log_widths(nlive) + (deaths - deaths[-1])
        weights = np.exp(log_weights - log_weights.max())
        self.__setstate__(
            {
                "log_l": deaths,
                "weights": weights / weights.sum(),
                "info": info,
                "stored": stored,
                "chain": None,
                "log_l_birth": births,
                "nlive": nlive,
                "refinement": refinement,
                "births_known": births_known,
            }
        )

    @classmethod
    def from_live_counts(
        cls,
        *,
        log_l: ArrayLike,
        nlive: ArrayLike,
        samples: Source = None,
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
        return self._with(refinement=None)

    def with_columns(self, recipes: Mapping[str, Recipe]) -> Self:
        refinement = self.refinement and self.refinement.with_columns(recipes)
        return super().with_columns(recipes)._with(refinement=refinement)

    @cached_property
    def log_widths(self) -> Floats:
        """log ½(X_{i-1} − X_{i+1}): each point's share of the prior, at the mean volumes."""
        return read_only(volumes.log_widths(self.nlive))

    @cached_property
    def posterior(self) -> WeightedRun:
        if self.refinement:
            return self.refinement._with(info=self.info)
        return WeightedRun(
            log_l=self.log_l,
            weights=self.weights,
            samples=self.stored.loader,
            names=self.names,
            info=self.info,
            independent=True,
        )

    @property
    def has_evidence(self) -> bool:
        return True

    @property
    def errors(self) -> ErrorModel:
        if self.refinement:
            return self.refinement.errors
        return VolumeErrors(self.log_l, self.weights, self.nlive)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        last_birth = self.log_l_birth.max()
        return Diagnostics(
            points=len(self),
            effective_samples=effective_size(self.errors.weights),
            live_points=round(float(self.weights @ self.nlive)),
            live_evidence=float(self.weights[self.log_l > last_birth].sum()),
            insertion_p=insertion_p(self.log_l, self.log_l_birth) if self.births_known else None,
        )

    def warnings(self, draws: Draws) -> tuple[Note, ...]:
        if self.refinement:  # its results do not rest on the nested stage's volumes
            return self.info.warnings
        found, checks = list(self.info.warnings), self.diagnostics
        at_peak = self.log_l == self.log_l[-1]
        ends_on_plateau = at_peak.sum() > 1 and self.weights[at_peak].sum() > tuning.UNFINISHED_SHARE
        if (checks.live_evidence or 0) > tuning.UNFINISHED_SHARE and not ends_on_plateau:
            text = (
                f"the run is unfinished: its live points still hold {checks.live_evidence:.0%} of the "
                "evidence. Let the sampler finish before using these numbers."
            )
            found.append(Note(UNFINISHED, text))
        if checks.insertion_p is not None and checks.insertion_p < tuning.INSERTION_ALARM:
            text = (
                f"the insertion-index test fails (p = {checks.insertion_p:.1g}): new points were not drawn "
                "fairly inside the contours, so log Z may be off by more than its error."
            )
            found.append(Note("insertion-test", text))
        logged = self.info.logged_log_z
        if logged and draws.log_z is not None:
            # Both come from the same points, so they should agree far inside the error.
            rebuilt = Estimate.of(draws.log_z)
            if abs(rebuilt.value - logged.value) > max(draws.log_z.std() / 2, tuning.LOG_Z_ROUNDING):
                text = f"log Z rebuilt from the points is {rebuilt}, but the sampler logged {logged}."
                found.append(Note("evidence-mismatch", text))
        return tuple(found)


def _checked_births(log_l_birth: ArrayLike, log_l: Floats) -> Floats:
    """The birth contours, with −inf for the prior."""
    births = np.array(log_l_birth, dtype=float)
    if births.shape != log_l.shape:
        raise InputError(f"log_l_birth has shape {births.shape}, but log_l has {log_l.shape}.")
    births[np.isnan(births)] = -np.inf
    # A log-zero at which no point died is not a contour, but another way to write the whole prior.
    no_contour = (births <= LOG_ZERO) & ~np.isin(births, log_l[log_l <= LOG_ZERO])
    from_prior = (births == births.min()) | no_contour
    if births.min() > max(log_l.min(), LOG_ZERO) or np.mean(births > log_l.clip(LOG_ZERO)) > 0.5:
        raise InputError("the points lie below their birth contours: are log_l and log_l_birth swapped?")
    if np.sum(~from_prior & (births > LOG_ZERO) & (births < log_l.min())) > from_prior.sum():
        raise InputError(
            "the start of the run is missing: points were born on contours that it does not hold."
        )
    births[from_prior] = -np.inf
    return births
