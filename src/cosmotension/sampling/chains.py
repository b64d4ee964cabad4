"""Markov chains that move in step, so that the likelihood is called on batches."""

import numpy as np
from numpy.random import Generator

from cosmotension.core.arrays import Bools, Floats
from cosmotension.sampling.proposal.density import Proposal
from cosmotension.sampling.target import Target

DRAWS_AT_ONCE = 1024


class Chains:
    """Chains on the prior above log L = `floor` or, with no floor, on the posterior.

    Both moves leave q invariant, so they accept or reject on the weight, target / q.
    """

    def __init__(self, z: Floats, log_l: Floats, q: Proposal, floor: float | None = None) -> None:
        self.z, self.log_l, self._q, self._floor = z.copy(), log_l.copy(), q, floor
        self.log_weight = self._log_weight(q.log_ratio(z), log_l)

    def _log_weight(self, log_ratio: Floats, log_l: Floats) -> Floats:
        if self._floor is None:
            return log_ratio + log_l
        return np.where(log_l > self._floor, log_ratio, -np.inf)

    def _evaluate(self, target: Target, z: Floats, log_ratio: Floats, level: Floats) -> Floats:
        """log L. Above a floor the weight is known beforehand, so hopeless points cost no call."""
        return target(z, log_ratio > (-np.inf if self._floor is None else level))

    def jump(self, target: Target, rng: Generator, steps: int) -> Bools:
        """Metropolis steps to independent draws from q. Returns which chains moved."""
        n = len(self.z)
        moved = np.zeros(n, dtype=bool)
        together = max(1, DRAWS_AT_ONCE // n)
        for done in range(0, steps, together):
            z, log_ratio, _ = self._q.draw_siblings(min(together, steps - done) * n, rng)
            for own in (slice(start, start + n) for start in range(0, len(z), n)):
                level = self.log_weight - rng.standard_exponential(n)
                log_l = self._evaluate(target, z[own], log_ratio[own], level)
                moved |= self._offer(z[own], log_ratio[own], log_l, level)
        return moved

    def jump_to(self, z: Floats, log_ratio: Floats, log_l: Floats, rng: Generator) -> Bools:
        """The same, through draws whose log L is known. Returns which draws were accepted."""
        n = len(self.z)
        steps = zip(z.reshape(-1, *self.z.shape), log_ratio.reshape(-1, n), log_l.reshape(-1, n), strict=True)
        return np.array([self._offer(*step, self.log_weight - rng.standard_exponential(n)) for step in steps])

    def _offer(self, z: Floats, log_ratio: Floats, log_l: Floats, level: Floats) -> Bools:
        log_weight = self._log_weight(log_ratio, log_l)
        moved = log_weight > level
        rows = moved.nonzero()[0]
        self.z[rows], self.log_l[rows], self.log_weight[rows] = z[rows], log_l[rows], log_weight[rows]
        return moved

    def slide(self, target: Target, rng: Generator, steps: int, arc: float) -> tuple[Floats, float]:
        """Elliptical slice sampling (Murray, Adams & MacKay 2010) of each point's Gaussian vector.

        It moves even where q is too poor for jumps. Brackets start `arc` radians wide. Returns how much
        each chain remembers of its start, Π cos² of its angles, and the arc to use next.
        """
        q, n = self._q, len(self.z)
        labels, white = q.mixture.to_white(q.latent(self.z), rng)
        axis = np.empty_like(white)
        level, low, high = np.empty((3, n))
        left, memory, turned = np.full(n, steps), np.ones(n), 0.0
        active = starting = np.arange(n)
        while len(active):
            if len(starting):
                axis[starting] = rng.standard_normal((len(starting), target.space.dimensions))
                level[starting] = self.log_weight[starting] - rng.standard_exponential(len(starting))
                high[starting] = arc * rng.random(len(starting))
                low[starting] = high[starting] - arc
            width = high[active] - low[active]
            angle = low[active] + width * rng.random(len(active))
            cos = np.cos(angle)
            trial = white[active] * cos[:, None] + axis[active] * np.sin(angle)[:, None]
            z, log_ratio, _ = q.from_white(labels[active], trial)
            log_l = self._evaluate(target, z, log_ratio, level[active])
            log_weight = self._log_weight(log_ratio, log_l)

            inside = log_weight > level[active]
            moved = active[inside]
            white[moved], self.z[moved] = trial[inside], z[inside]
            self.log_l[moved], self.log_weight[moved] = log_l[inside], log_weight[inside]
            memory[moved] *= cos[inside] ** 2
            turned += abs(angle[inside]).sum()
            negative = angle < 0
            low[active[negative]], high[active[~negative]] = angle[negative], angle[~negative]
            # The last few chains would make many small batches, so narrow brackets are halved as well.
            late = active[width < arc / 2]
            middle = (low[late] + high[late]) / 2
            low[late], high[late] = np.where(middle < 0, (middle, high[late]), (low[late], middle))

            finished = active[inside | (width < 1e-9)]  # rounding, or a noisy likelihood, can empty a slice
            left[finished] -= 1
            starting, active = finished[left[finished] > 0], active[left[active] > 0]
            if q.mixture.size > 1 and len(starting):
                labels[starting], white[starting] = q.mixture.to_white(q.latent(self.z[starting]), rng)
        return memory, float(np.clip(8 * turned / (n * steps), 0.01, np.pi))
