"""New live points: draws from the prior above a likelihood contour."""

import math
from collections import deque
from itertools import islice

import numpy as np
from numpy.random import Generator

from cosmotension.core.arrays import Floats
from cosmotension.sampling import tuning
from cosmotension.sampling.chains import Chains
from cosmotension.sampling.proposal.density import Proposal, fit_proposal
from cosmotension.sampling.proposal.radial import Radial
from cosmotension.sampling.target import Target


class Replacer:
    """Keeps q fitted to the live points, and draws by rejection while q is good, else by chains."""

    def __init__(self, target: Target, nlive: int, memory: float, rng: Generator) -> None:
        """memory: how much of its start a chain may remember. Below the usual, only chains are used,
        since they can follow a contour into places that q misses.
        """
        self._memory = memory
        self._target, self._rng, self._nlive = target, rng, nlive
        d = target.space.dimensions
        self._recent: deque[Floats] = deque(maxlen=max(24, 4 * (6 * d + 10) // nlive + 8))
        self._training_size = max(min(2 * d * d, 3 * nlive), 6 * d + 10, nlive)
        self._least_points = 3 * d + 6  # for each component
        self._calls_for_a_fit = (200 + 0.8 * nlive) * d * (0.8 + 0.2 * d)  # cheap calls that take as long
        self._q: Proposal | None = None
        # Since the last whole fit: the compression, the calls at that time, and the best fit seen.
        self._log_x, self._fitted_at, self._least_misfit, self._stale = 0.0, 0, math.inf, True
        self._success = 0.3  # of draws for rejection
        self._jumps, self._unmoved = 8.0, 0.3  # for each chain, and the share of chains that all fail
        self._arc, self._forgetting = math.pi, 0.2  # of slides: their bracket, and −log(memory) for each

    def remember(self, dead: Floats) -> None:
        """The latest dead points have nearly the shape of the live ones, so they help to fit q."""
        self._recent.appendleft(dead[::-1][: self._training_size])

    def draw(self, n: int, z: Floats, log_l: Floats, floor: float) -> tuple[Floats, Floats]:
        """n points above the floor, and their log L, given the live points there."""
        shuffled = self._rng.permutation(len(z))
        # q is too high at the points that it was fitted to: chains started there would drift inward.
        held_out = min(n, (len(z) + 1) // 2)
        trained = z[shuffled[held_out:]]
        q = self._fit(trained)
        log_ratio = q.log_ratio(z[shuffled[:held_out]])
        self._judge(log_ratio, len(z) / (len(z) + n))

        bound = self._bound(q, log_ratio, trained)
        new_z, new_log_l = (z[:0], log_l[:0]) if bound is None else self._by_rejection(n, q, bound, floor)
        if len(new_z) == n:
            return new_z, new_log_l
        starts = np.resize(shuffled, n - len(new_z))
        chains = self._mixed(Chains(z[starts], log_l[starts], q, floor))
        return np.concatenate([new_z, chains.z]), np.concatenate([new_log_l, chains.log_l])

    def _fit(self, live: Floats) -> Proposal:
        z = self._training(live)
        if self._q is None or self._stale:
            self._q = fit_proposal(z, np.ones(len(z)), self._target.space, 2, self._q)
            self._fitted_at, self._least_misfit, self._log_x = self._target.calls, math.inf, 0.0
        else:
            self._q = self._q.updated(z)
        q, d = self._q, self._target.space.dimensions
        if d <= 4 or len(live) < 2 * tuning.MIN_HELD_OUT:  # where a fitted profile's noise outweighs its gain
            return q.with_profile(Radial.guarded(d))
        return q.with_profile(Radial.fitted(d, q.mixture.left_out_distances(q.latent(live), self._rng)))

    def _training(self, live: Floats) -> Floats:
        """The newest points, and older ones for small modes, which would die out by chance if q lost them."""
        if self._q is None or self._q.mixture.size == 1:
            steps = math.ceil((self._training_size - len(live)) / (self._nlive // 4))
            return np.concatenate([live, *islice(self._recent, steps)])[: self._training_size]
        z = np.concatenate([live, *self._recent])
        labels = self._q.mixture.memberships(self._q.latent(z))[0].argmax(axis=0)
        used = np.arange(len(z)) < self._training_size
        for k in range(self._q.mixture.size):
            used[np.flatnonzero(labels == k)[: self._least_points]] = True
        return z[used]

    def _judge(self, log_ratio: Floats, compression: float) -> None:
        """A whole new fit is costly, so it waits until the divergence from q has grown."""
        self._log_x += math.log(compression)
        misfit = log_ratio.mean() - self._log_x
        self._least_misfit = min(self._least_misfit, misfit)
        worse = misfit > self._least_misfit + 0.15 + 4 * log_ratio.std() / math.sqrt(len(log_ratio))
        old = -self._log_x > 2 + self._target.space.dimensions / 2
        self._stale = worse or old or self._target.calls - self._fitted_at > 2 * self._calls_for_a_fit

    def _bound(self, q: Proposal, held_out: Floats, trained: Floats) -> float | None:
        """A bound on log(π / q) inside the contour, from its values at held-out points, if one is of use."""
        if (
            self._memory < tuning.MEMORY
            or len(held_out) < tuning.MIN_HELD_OUT
            or not _cheap(held_out, held_out.max())
        ):
            return None
        bound = max(held_out.max(), q.log_ratio(trained).max(initial=-np.inf)) + 0.1 + 5 / len(held_out)
        return float(bound) if _cheap(held_out, bound) else None

    def _by_rejection(self, n: int, q: Proposal, bound: float, floor: float) -> tuple[Floats, Floats]:
        """Up to n independent points. Draws far past the bound are taken to be outside the contour."""
        found_z, found_log_l = [], []
        found = drawn = 0
        while found < n and drawn < 4 * tuning.MAX_REJECTION_COST * n:
            size = min(math.ceil((n - found + 2) / self._success), 20 * n)
            z, log_ratio, _ = q.draw(size, self._rng)
            passed = (log_ratio > bound - self._rng.standard_exponential(size)) & (log_ratio < bound + 2)
            log_l = self._target(z, passed)
            found_z.append(z[log_l > floor])
            found_log_l.append(log_l[log_l > floor])
            found, drawn = found + len(found_z[-1]), drawn + size
            self._success = (found + 1) / (drawn + 1)
        return np.concatenate(found_z)[:n], np.concatenate(found_log_l)[:n]

    def _mixed(self, chains: Chains) -> Chains:
        """Jump, then slide. Earlier chains set the numbers of steps: to stop on success would bias."""
        target, space = self._target, self._target.space
        goal = self._memory
        jumps = round(self._jumps * space.repeats)
        steps = max(1, round(math.log(self._unmoved / goal) / self._forgetting))
        steps = min(steps, 10 * space.dimensions + 20)
        unmoved = ~chains.jump(target, self._rng, jumps)
        memory, self._arc = chains.slide(target, self._rng, steps, self._arc)

        rate = min(0.5, len(unmoved) / 40 + 0.1)
        self._unmoved += rate * (unmoved.mean() + 1e-4 - self._unmoved)
        self._forgetting += rate * (1e-3 - math.log(memory.mean() + 1e-9) / steps - self._forgetting)
        # Jump enough to leave one slide's work, unless slides, which cost four jumps each, do better.
        by_jumping = -math.log(self._unmoved) / self._jumps
        change = math.log(self._unmoved / (1.3 * goal)) / 2 if by_jumping > self._forgetting / 4 else -0.4
        self._jumps = min(max(self._jumps * math.exp(rate * np.clip(change, -0.6, 0.6)), 2), tuning.MAX_JUMPS)
        return chains


def _cheap(log_ratio: Floats, bound: float) -> bool:
    return bool(np.exp(np.minimum(bound - log_ratio, 50)).mean() < tuning.MAX_REJECTION_COST)
