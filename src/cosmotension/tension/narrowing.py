"""A comparison under a narrower prior, from the existing runs.

If a region holds a share f of a run's prior and m of its posterior, that run's evidence becomes Z m / f.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.runs.draws import Draws, gaussian_draws
from cosmotension.runs.prior_change import Bounds, PriorChange
from cosmotension.runs.reweighting import Reweighter
from cosmotension.runs.run import Run
from cosmotension.tension.statistics import Statistics, statistics_of_runs
from cosmotension.tension.tuning import ROUNDING


@dataclass(frozen=True, repr=False, kw_only=True)
class Narrowing(Statistics):
    """The statistics of a comparison under its prior restricted to `bounds`.

    Attributes:
        bounds: The limits, by parameter.
        log_volume: The log of the share of the joint run's prior that is kept. It is known along a curve.
        log_volume_error: Its error.
        posterior_kept: The smallest share of any run's posterior that is kept.
    """

    bounds: Bounds
    log_volume: float | None
    log_volume_error: float = 0.0
    posterior_kept: float

    @property
    def cuts_nothing(self) -> bool:
        """Whether the bounds hold the whole prior."""
        return self.log_volume is not None and max(-self.log_volume, self.log_volume_error) < ROUNDING

    def __repr__(self) -> str:
        values = f"log_r={self.log_r}, log_i={self.log_i}, log_s={self.log_s}, sigma={self.sigma}"
        return f"Narrowing({describe_bounds(self.bounds) or 'the whole prior'}: {self.verdict}; {values})"


def describe_bounds(bounds: Bounds) -> str:
    """Bounds in words: `H0 in [60, 80]`."""
    return ", ".join(f"{name} in [{low:.6g}, {high:.6g}]" for name, (low, high) in bounds.items())


class Narrower:
    """The comparison inside any bounds."""

    def __init__(
        self, runs: Sequence[Run], drawn: Sequence[Draws], labels: Sequence[str], rng: np.random.Generator
    ) -> None:
        self._runs, self._drawn, self._labels, self._rng = runs, drawn, labels, rng
        self._reweighters = [Reweighter(run, each) for run, each in zip(runs, drawn, strict=True)]

    def to(self, bounds: Bounds, prior_draws: int) -> Narrowing:
        drawn, kept = list(self._drawn), 1.0
        members: dict[tuple[str, ...], list[int]] = {}
        for i, (run, reweighter) in enumerate(zip(self._runs, self._reweighters, strict=True)):
            if not (own := {name: limits for name, limits in bounds.items() if name in run.names}):
                continue
            members.setdefault(tuple(own), []).append(i)
            try:
                result = reweighter(PriorChange(bounds=own).log_factor(reweighter.points))
            except InputError as error:
                raise InputError(f"{self._labels[i]}, with {describe_bounds(own)}: {error}") from None
            drawn[i] = result.moments.draws(len(drawn[i].d), self._rng)
            kept = min(kept, result.overlap)

        # Runs with the same bounded parameters have the same f, so its error cancels where f does.
        volume, joint = None if bounds else Estimate(0.0, 0.0), len(drawn) - 1
        for names, group in members.items():
            change = PriorChange(bounds={name: bounds[name] for name in names})
            share = self._log_share(change, group, prior_draws)
            cancels = len(group) == 2 and joint in group
            if joint in group:
                volume = share
            log_f = None if share is None else self._draws(share)
            for i in [] if cancels else group:
                log_z = drawn[i].log_z
                drawn[i] = replace(drawn[i], log_z=None if log_z is None or log_f is None else log_z - log_f)
        return Narrowing(
            bounds=dict(bounds),
            log_volume=None if volume is None else min(volume.value, 0.0),
            log_volume_error=(volume.error if volume else None) or 0.0,
            posterior_kept=kept,
            **vars(statistics_of_runs(drawn)),
        )

    def _draws(self, estimate: Estimate) -> Floats:
        size = len(self._drawn[0].d)
        return gaussian_draws([estimate.value], [[(estimate.error or 0) ** 2]], size, self._rng).ravel()

    def _log_share(self, change: PriorChange, group: Sequence[int], size: int) -> Estimate | None:
        """The best estimate of log f that any of these runs has."""
        found = []
        for run in (self._runs[i] for i in group):
            if share := change.log_share(run, size, self._rng):
                found.append(share)
                if share.error == 0 or (run.info.prior and run.info.prior.where):
                    break
        return min(found, key=lambda share: share.error or 0, default=None)
