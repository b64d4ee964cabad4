"""The importance method's search for the posterior's one peak, and for any sign of a second."""

import numpy as np
from numpy.random import Generator
from scipy.linalg import eigh

from cosmotension.core.arrays import Floats
from cosmotension.sampling import tuning
from cosmotension.sampling.optimiser import Optimiser, Peak, precision, prior_stiffness
from cosmotension.sampling.prior_draws import draw_allowed, first_points
from cosmotension.sampling.target import Target


class NeedsNestedSampling(Exception):
    """The importance method cannot be trusted with this posterior. The message says why."""


class PeakSearch:
    """Climbs from prior draws until several climbs agree on the highest peak.

    Attributes:
        z, log_l: The prior draws.
    """

    def __init__(self, target: Target, max_calls: float, rng: Generator) -> None:
        self._target, self._max_calls, self._rng = target, max_calls, rng
        self._optimiser = Optimiser(target)
        self.z, self.log_l = first_points(target, tuning.FIRST_DRAWS, rng)
        self._untried = self.log_l > -np.inf
        self._peaks: list[Peak] = []

    def run(self, hints: Floats) -> Peak:
        """The peak. `hints` (n, d) give the first climb its start, and change none of the others."""
        target = self._target
        if np.sum(self.log_l == self.log_l.max()) > 1:
            raise NeedsNestedSampling("the likelihood has a plateau")
        hint_log_l = self._optimiser.log_l(hints)
        if hint_log_l.max(initial=-np.inf) > self.log_l.max():
            first = [hint_log_l.argmax()]
            self._peaks += self._optimiser.climb(hints[first], hint_log_l[first])
        else:
            self._climb(highest=1, strangest=0)

        self._climb(highest=1, strangest=1)
        spare = int(min(tuning.SEARCH_CALLS, self._max_calls / 2)) - target.calls
        if spare > 0:
            z = draw_allowed(target.space, spare, self._rng)
            log_l = target(z)
            self.z, self.log_l = np.concatenate([self.z, z]), np.concatenate([self.log_l, log_l])
            self._untried = np.concatenate([self._untried, log_l > -np.inf])
            self._climb(highest=0, strangest=1)
        while (lacking := tuning.AGREEING_CLIMBS - self._agreeing()) > 0:
            if len(self._peaks) >= tuning.MAX_CLIMBS or target.calls >= self._max_calls:
                raise NeedsNestedSampling("the optimiser's starts did not agree on a peak")
            self._climb(highest=lacking, strangest=0)
        self._look_around(self._best())
        return self._best()

    def visited(self) -> tuple[Floats, Floats]:
        """Every point that the search has tried, hints included, with its log L."""
        z, log_l = zip((self.z, self.log_l), *self._optimiser.visited, strict=True)
        return np.concatenate(z), np.concatenate(log_l)

    def _look_around(self, peak: Peak) -> None:
        """Visit every scale from the peak's to the prior's, since a climb can leap over a broad base."""
        space = self._target.space
        values, vectors = eigh(peak.curvature, np.diag(prior_stiffness(space, peak.z)))
        powers = np.geomspace(1 / 4, 1 / max(values.max(), 4), tuning.WIDE_DRAWS)  # of the likelihood
        white = self._rng.standard_normal((len(powers), space.dimensions))
        offsets = white / np.sqrt(1 + powers[:, None] * values.clip(0)) @ vectors.T
        self._optimiser.log_l(space.folded(peak.z + offsets))

    def _best(self) -> Peak:
        return max(self._peaks, key=lambda peak: peak.height)

    def _climb(self, highest: int, strangest: int) -> None:
        """Climb from the highest untried draws, and from those that the best peak explains least."""
        known = [self._best()] if self._peaks else []
        rows = self._take(-self.log_l, highest)
        if strangest:
            rows += self._take(self._explained(known[0]), strangest)
        curvature = known[0].curvature if known else None
        self._peaks += self._optimiser.climb(self.z[rows], self.log_l[rows], curvature, known)

    def _take(self, ranks: Floats, count: int) -> list[int]:
        rows = np.argsort(np.where(self._untried, ranks, np.inf))[:count]
        self._untried[rows] = False
        return list(rows)

    def _explained(self, peak: Peak) -> Floats:
        """How far each draw lies below the peak, over how far it would if the peak were a Gaussian."""
        offsets = self._target.space.offsets(self.z, peak.z)
        expected = np.vecdot(offsets @ peak.curvature, offsets) / 2 - offsets @ peak.slope
        floor = tuning.RIVAL + len(peak.z)  # so that draws beside the peak do not stand out
        return np.asarray((peak.log_l - self.log_l + floor) / (abs(expected) + floor))

    def _agreeing(self) -> int:
        """The number of climbs that ended on the best peak's hill. A rival on another hill is refused."""
        best, space = self._best(), self._target.space
        count = 0
        for peak in self._peaks:
            if peak is best:
                count += 1
            elif max(peak.height - best.height, self._log_z(peak) - self._log_z(best)) > -tuning.RIVAL:
                between = best.z + np.array([[0.25], [0.5], [0.75]]) * space.offsets(peak.z, best.z)
                if self._optimiser.height(between, self._optimiser.log_l(between)).min() < peak.height - 1:
                    raise NeedsNestedSampling(
                        "the optimiser ended on separate peaks, so there may be several modes"
                    )
                count += 1
        return count

    def _log_z(self, peak: Peak) -> float:
        """Laplace's estimate, up to a constant."""
        return float(peak.height - np.linalg.slogdet(precision(self._target.space, peak))[1] / 2)
