"""A search for modes that nested sampling lost.

A narrow mode can lose its last live point by chance, although it has a wide basin. So early dead points
and new prior draws each take one step toward the known posterior. Those whose step is least like the rest,
and some others, then climb.
Any that ends high where q does not reach has found a lost mode, or the peak of one whose
live points died out on its slopes.
"""

import math

import numpy as np
from numpy.random import Generator

from cosmotension.core.arrays import Bools, Floats
from cosmotension.sampling import tuning
from cosmotension.sampling.prior_draws import draw_allowed
from cosmotension.sampling.proposal.density import Proposal
from cosmotension.sampling.proposal.mixture import squared_lengths
from cosmotension.sampling.solution import Solution
from cosmotension.sampling.target import Target


class Scouts:
    """The search, given equally weighted posterior samples z and the q that was fitted to the posterior.

    Attributes:
        all_came_home: Whether the search ran, and nearly every climb ended in a known mode.
    """

    def __init__(self, target: Target, q: Proposal, z: Floats, log_l: Floats, rng: Generator) -> None:
        self._target, self._space, self._q, self._rng = target, target.space, q, rng
        self._known, self._known_heights = z, log_l + self._space.log_prior(z)
        self._usual_log_weight = np.median(log_l + q.log_ratio(z))
        self.all_came_home = False
        # Steps take the shape of the main known mode.
        labels = q.mixture.memberships(q.latent(z))[0].argmax(axis=0)
        main = z[labels == np.bincount(labels).argmax()]
        offsets = self._space.offsets(main, main[0])
        offsets -= offsets.mean(axis=0)
        self._colour = np.linalg.qr(offsets / np.sqrt(len(main)), mode="r")

    def lost_modes(self, z: Floats, log_l: Floats, by_chance: int, calls: float) -> Floats:
        """Points scattered about the lost modes, if there are any.

        z, log_l: early dead points.
        by_chance: how many of them climb, whatever their first step shows.
        calls: about what the new draws and the other climbs may cost.
        """
        d = self._space.dimensions
        fresh = draw_allowed(self._space, math.ceil(calls / 4), self._rng)
        z, log_l = np.concatenate([z, fresh]), np.concatenate([log_l, self._target(fresh)])
        z, log_l = z[log_l > -np.inf], log_l[log_l > -np.inf]
        heights, steps = log_l + self._space.log_prior(z), 25 * d + 30
        oddness = self._oddness(z, heights)
        suspects = np.argsort(-oddness)[: np.sum(oddness > tuning.SCOUT_STEP)]
        suspects = np.tile(suspects, 2)[: max(by_chance, int(calls / 2 / steps))]
        rows = np.concatenate([self._rng.permutation(len(z))[:by_chance], suspects])
        scouts, heights = self._climbed(z[rows], heights[rows], steps, by_chance)
        is_new = self._is_high(heights) & self._is_uncovered(scouts, heights)
        strays = np.sum(is_new | ~self._is_high(heights))
        self.all_came_home = bool(strays <= tuning.STRAYS * len(rows))
        if not is_new.any():
            return z[:0]
        scouts, heights = scouts[is_new], heights[is_new]
        widths = np.ones((len(scouts), 1))
        for _ in range(60):  # toward the width at which the height has fallen by d / 2
            too_wide = heights - self._height(self._scattered(scouts, widths)) > d / 2
            widths *= np.where(too_wide, 0.85, 1.1)[:, None]
        rows = np.arange(tuning.POINTS_PER_LOST_MODE) % len(scouts)
        return self._scattered(scouts[rows], widths[rows])

    def beyond(self, solution: Solution) -> Bools:
        """Which points of a posterior lie beyond the reach of the first q."""
        log_weight = solution.log_l + self._q.log_ratio(solution.z)
        return np.asarray(log_weight - self._usual_log_weight > tuning.COVERED)

    def _height(self, z: Floats) -> Floats:
        log_prior = self._space.log_prior(z)
        return log_prior + self._target(z, log_prior > -np.inf)

    def _oddness(self, z: Floats, heights: Floats) -> Floats:
        """How unusual each point's rise is on a step toward the nearest known one, as a share of its depth.

        That share is the same all over the basin of a Gaussian.
        """
        known = self._known[: tuning.NEIGHBOURS]
        nearest = known[(squared_lengths(known) - 2 * z @ known.T).argmin(axis=1)]
        stepped = self._height(self._space.wrapped(z + tuning.SCOUT_STEP * self._space.offsets(nearest, z)))
        depths = np.median(self._known_heights) - heights
        tested = (stepped > -np.inf) & (depths > tuning.SHALLOW + self._space.dimensions)
        oddness = np.zeros(len(z))
        if tested.any():
            shares = (stepped - heights)[tested] / depths[tested]
            oddness[tested] = abs(shares - np.median(shares))
        return oddness

    def _scattered(self, centres: Floats, scales: Floats) -> Floats:
        steps = self._rng.standard_normal((len(centres), len(self._colour))) @ self._colour
        return self._space.folded(centres + steps * scales)

    def _climbed(self, z: Floats, heights: Floats, steps: int, to_the_top: int) -> tuple[Floats, Floats]:
        """Random climbs. The first few go on inside a known mode, in case there is a spike on top of it."""
        scales = np.full((len(z), 1), tuning.FIRST_SCALE)
        for step in range(1, steps + 1):
            trials = self._scattered(z, scales)
            new = self._height(trials)
            higher = new > heights
            z[higher], heights[higher] = trials[higher], new[higher]
            scales *= np.where(higher, 1.5, 0.9)[:, None]  # steady when a fifth succeed (Rechenberg 1973)
            if step < tuning.SCOUT_ROUND:  # a long first step would leave a small basin
                scales = scales.clip(0, tuning.FIRST_SCALE)
            elif step % tuning.SCOUT_ROUND == 0 and len(z) > to_the_top:
                going = ~self._is_high(heights) | self._is_uncovered(z, heights)
                going[:to_the_top] = True
                z, heights, scales = z[going], heights[going], scales[going]
        return z, heights

    def _is_high(self, heights: Floats) -> Bools:
        return np.asarray(heights > np.quantile(self._known_heights, 0.1))

    def _is_uncovered(self, z: Floats, heights: Floats) -> Bools:
        log_weight = heights - self._space.log_prior(z) + self._q.log_ratio(z)
        return np.asarray(log_weight - self._usual_log_weight > tuning.UNCOVERED)
