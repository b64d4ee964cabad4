"""New live points: draws from the prior above a likelihood contour."""

import math

import numpy as np
from numpy.random import Generator

from cosmotension.model.arrays import Floats
from cosmotension.sampling.chains import Chains
from cosmotension.sampling.proposal import Proposal, fit_proposal
from cosmotension.sampling.target import Target

MEMORY = 0.1  # a chain has mixed when it remembers this much of its start
MAX_JUMPS = 40
MAX_REJECTION_COST = 12.0  # draws from q for each one inside it; chains are cheaper beyond
MIN_HELD_OUT = 20


class Replacer:
    """Keeps q fitted to the live points, and draws by rejection while q is good, else by chains."""

    def __init__(self, target: Target, nlive: int, rng: Generator) -> None:
        self._target, self._rng, self._nlive = target, rng, nlive
        d = target.dimensions
        self._recent = np.empty((0, d))
        self._training_size = max(min(2 * d * d, 3 * nlive), 6 * d + 10, nlive)
        self._q: Proposal | None = None
        self._since_fit = 0
        self._arc, self._forgetting = math.pi, 0.2  # the second is −log(memory) for each slide
        self._success = 0.3

    def remember(self, dead: Floats) -> None:
        """The latest dead points have nearly the shape of the live ones, so they help to fit q."""
        self._recent = np.concatenate([self._recent, dead])[-self._training_size :]

    def draw(self, n: int, z: Floats, log_l: Floats, floor: float) -> tuple[Floats, Floats]:
        """n points above the floor, and their log L, given the live points there."""
        shuffled = self._rng.permutation(len(z))
        # q is too high at the points that it was fitted to: chains started there would drift inward.
        held_out = min(n, (len(z) + 1) // 2)
        trained = z[shuffled[held_out:]]
        q = self._fit(np.concatenate([self._recent[len(trained) - self._training_size :], trained]))

        new_z, new_log_l = z[:0], log_l[:0]
        if held_out >= MIN_HELD_OUT:
            log_ratio = q.to_latent(z[shuffled[:held_out]])[1]
            if _rejection_cost(log_ratio, log_ratio.max()) < MAX_REJECTION_COST:
                bound = max(log_ratio.max(), q.to_latent(trained)[1].max()) + 0.1 + 5 / held_out
                if _rejection_cost(log_ratio, bound) < MAX_REJECTION_COST:
                    new_z, new_log_l = self._by_rejection(n, q, bound, floor)
        if len(new_z) == n:
            return new_z, new_log_l
        starts = np.resize(shuffled, n - len(new_z))
        chains = self._mixed(Chains(z[starts], log_l[starts], q, floor))
        return np.concatenate([new_z, chains.z]), np.concatenate([new_log_l, chains.log_l])

    def _fit(self, z: Floats) -> Proposal:
        self._since_fit += 1
        if self._q is None or self._since_fit >= 6:
            dof = 100.0 * self._target.dimensions
            self._q = fit_proposal(z, np.ones(len(z)), self._target.slow, dof, 2, self._q)
            self._since_fit = 0
        else:
            self._q = self._q.updated(z)
        return self._q

    def _by_rejection(self, n: int, q: Proposal, bound: float, floor: float) -> tuple[Floats, Floats]:
        """Up to n independent points, given a bound on log(π / q) inside the contour."""
        found_z, found_log_l = [], []
        found = drawn = 0
        while found < n and drawn < 4 * MAX_REJECTION_COST * n:
            size = min(math.ceil((n - found + 2) / self._success), 20 * n)
            z, log_ratio = q.draw(size, self._rng)
            z = z[(log_ratio > bound - self._rng.standard_exponential(size)) & (log_ratio < bound + 2)]
            log_l = self._target(z)
            found_z.append(z[log_l > floor])
            found_log_l.append(log_l[log_l > floor])
            found, drawn = found + len(found_z[-1]), drawn + size
            self._success = (found + 1) / (drawn + 1)
        return np.concatenate(found_z)[:n], np.concatenate(found_log_l)[:n]

    def _mixed(self, chains: Chains) -> Chains:
        """Jump while that is the quicker way to forget the start, then slide."""
        target, n = self._target, len(chains.z)
        memory = np.ones(n)
        for jumps in range(1, MAX_JUMPS * target.repeats + 1):
            memory[chains.jump(target, self._rng)] = 0
            left = memory.mean()
            slow = -math.log(left + 1e-9) + 3 / n < jumps * self._forgetting / (4 * target.repeats)
            if left < 1.5 * MEMORY or slow:
                break
        budget = 10 * target.dimensions + 20
        while budget > 0:
            steps = min(max(1, round(math.log(memory.mean() / MEMORY + 1e-9) / self._forgetting)), budget)
            kept, self._arc = chains.slide(target, self._rng, steps, self._arc)
            self._forgetting += 0.5 * (-math.log(kept.mean() + 1e-9) / steps + 1e-3 - self._forgetting)
            memory, budget = memory * kept, budget - steps
            if memory.mean() < 1.5 * MEMORY:
                break
        return chains


def _rejection_cost(log_ratio: Floats, bound: float) -> float:
    return float(np.exp(np.minimum(bound - log_ratio, 50)).mean())
