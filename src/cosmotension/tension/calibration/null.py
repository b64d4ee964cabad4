"""The distribution of log S over consistent mocks, and the p that it gives to an observed value."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy.special import chdtri

from cosmotension.core.arrays import Floats
from cosmotension.core.estimate import Estimate
from cosmotension.tension.calibration import tuning
from cosmotension.tension.calibration.result import Calibration, CannotCalibrate, Method
from cosmotension.tension.statistics import log_chi2_tail, sigma_of
from cosmotension.tension.tuning import STRONG

_FIT_LEVELS = 9


@dataclass(frozen=True, eq=False)
class Null:
    """Weighted mocks in order of log S, the most discordant first.

    Attributes:
        log_s: Their log S.
        weights: Their weights, which sum to 1.
        doubts: How far off each one's log S may be. It is zero for those that are well measured.
    """

    log_s: Floats
    weights: Floats
    doubts: Floats

    @classmethod
    def of(cls, log_s: Floats, weights: Floats, doubts: Floats | None = None) -> "Null":
        if not np.isfinite(log_s).all():
            raise CannotCalibrate("some mocks have no log S")
        order = np.argsort(log_s)
        return cls(log_s[order], weights[order], 0 * log_s if doubts is None else doubts[order])

    @cached_property
    def _shares(self) -> Floats:
        return np.asarray(np.minimum(self.weights.cumsum(), 1))

    @cached_property
    def _errors(self) -> Floats:
        """The error on each of `_shares`."""
        squares = np.square(self.weights).cumsum()
        variance = squares * (1 - self._shares) ** 2 + (squares[-1] - squares) * self._shares**2
        lowest, highest = (self.log_s.searchsorted(self.log_s + sign * self.doubts) for sign in (-1, 1))
        starts, ends = (np.bincount(places, self.weights, len(places) + 1) for places in (lowest, highest))
        on_either_side = (starts - ends).cumsum()[:-1]
        return np.asarray(np.sqrt(variance + (on_either_side / 2) ** 2))

    @cached_property
    def _reach(self) -> int:
        """The first mock at and after which p is well measured."""
        is_noisy = self._errors > self._shares / tuning.FEWEST_MOCKS_BEYOND**0.5
        return int(np.flatnonzero(is_noisy[:-1]).max(initial=0)) + 1

    @property
    def least_p(self) -> float:
        """The smallest p that the mocks measure."""
        return float(self._shares[self._reach])

    @cached_property
    def d(self) -> float:
        """Twice the variance of log S, which Eq. 27 takes to be d."""
        return float(2 * np.cov(self.log_s, aweights=self.weights))

    def log_share(self, log_s: Floats) -> Floats:
        """The log of the share of mocks that lie as low, however few they are."""
        return np.asarray(np.interp(log_s, self.log_s, np.log(self._shares)))

    def log_p(self, log_s: Floats) -> Floats:
        """log p, from the mocks as far as they reach, and beyond that from their tail."""
        beyond = log_s < self.log_s[self._reach]
        # Short of strong tension, a fitted tail would decide the verdict.
        if self.least_p > 0.5 or (beyond.any() and self.least_p > STRONG):
            reach = sigma_of(np.log(self.least_p))
            raise CannotCalibrate(f"the mocks can be followed only to {reach:.1f} sigma")
        return np.where(beyond, self._log_tail(log_s), self.log_share(log_s))

    def _log_tail(self, log_s: Floats) -> Floats:
        """A χ² tail whose scale is fitted to the last of the mocks. It is exact for Gaussian problems."""
        dof = max(self.d, 1)
        last = np.log(self.least_p)
        levels = np.linspace(last, min(max(last + tuning.TAIL_FIT_SPAN, last / 2), np.log(0.5)), _FIT_LEVELS)
        chi2, places = chdtri(dof, np.exp(levels)), np.interp(levels, np.log(self._shares), self.log_s)
        if np.ptp(places) == 0:
            return np.full_like(log_s, levels[0])
        slope = np.polyfit(places, chi2, 1)[0]
        return log_chi2_tail(chi2[0] + slope * (log_s - places[0]), dof)

    def calibration(self, log_s: Estimate, method: Method) -> Calibration:
        """The calibrated p of an observed log S."""
        log_p = float(self.log_p(np.array([log_s.value]))[0])
        reach = None if log_s.value >= self.log_s[self._reach] else float(sigma_of(np.log(self.least_p)))
        ends = log_s.value + (log_s.error or 0) * np.array([-1, 1])
        from_log_s = np.ptp(self.log_share(ends) if reach is None else self._log_tail(ends)) / 2
        relative_errors = (self._errors / self._shares)[self._reach :]
        from_mocks = np.interp(log_s.value, self.log_s[self._reach :], relative_errors)
        from_fit = 0 if reach is None else tuning.TAIL_FIT_ERROR * (np.log(self.least_p) - log_p)
        error = float(np.linalg.norm([from_log_s, from_mocks, from_fit]))
        sigmas = sigma_of(np.minimum(log_p + error * np.array([0, -1, 1]), 0))
        rarest = max(min(np.exp(log_p), STRONG) / tuning.HISTOGRAM_MARGIN, self.least_p)
        span = np.interp(rarest, self._shares, self.log_s), self.log_s[-1]
        counts, edges = np.histogram(self.log_s, tuning.HISTOGRAM_BINS, span, weights=self.weights)
        return Calibration(
            p=Estimate(float(np.exp(log_p)), float(np.exp(log_p) * error)),
            sigma=Estimate(float(sigmas[0]), float(np.ptp(sigmas[1:]) / 2)),
            method=method,
            reach=reach,
            bin_edges=tuple(edges.tolist()),
            densities=tuple((counts / np.diff(edges)).tolist()),
        )


def as_measured(log_s: Floats, error: float, rng: Generator) -> Floats:
    """The mocks' log S with a numerical error, which a narrow null must not take for tension."""
    return log_s + error * rng.standard_normal(len(log_s))
