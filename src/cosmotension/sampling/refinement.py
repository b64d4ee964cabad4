"""The second stage: fit q to the posterior, improve it in pilot rounds, and sample to a set precision."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from cosmotension.model.arrays import Floats
from cosmotension.sampling.bridge import Batch, Bridge, Cycle, Reservoir
from cosmotension.sampling.chains import Chains
from cosmotension.sampling.proposal import Proposal, fit_proposal
from cosmotension.sampling.target import Target

LOG_Z_ERROR = 0.01
MEAN_LOG_L_ERROR = 0.03
D_ERROR, D_RELATIVE_ERROR = 0.05, 0.01
MIN_DRAWS = 2048
MAX_TRAINING = 30_000


def shortfall(mean: Floats, covariance: Floats, log_z_variance: float) -> float:
    """How many times more samples the goals need. `log_z_variance` is what the prior's cut adds."""
    goals = [
        max(LOG_Z_ERROR**2 - log_z_variance, LOG_Z_ERROR**2 / 4),
        MEAN_LOG_L_ERROR**2,
        max(D_ERROR, D_RELATIVE_ERROR * mean[2]) ** 2,
    ]
    return float(np.nan_to_num(np.max(np.diag(covariance) / goals), nan=1e6, posinf=1e6))


class Refiner:
    def __init__(self, target: Target, z: Floats, log_l: Floats, weights: Floats, rng: Generator) -> None:
        """Start from a weighted sample of the posterior: the dead points."""
        self._target, self._rng = target, rng
        self._groups = 256 if target.repeats == 1 else 128
        starts = rng.choice(len(z), self._groups * target.repeats, p=weights / weights.sum())
        self._training = Reservoir(MAX_TRAINING, rng)
        held_out = weights.copy()
        held_out[starts] *= 0.01 if _effective(weights) > 4 * len(starts) else 1
        self._learn(z, log_l, held_out)
        self._q = self._fit(None)
        self._chains = Chains(z[starts], log_l[starts], self._q)
        self._arc, self._acceptance = math.pi, 0.5

    def run(self, max_calls: float, log_z_variance: float, show: Callable[[float], None]) -> Bridge:
        target = self._target
        start = target.calls
        size = max(MIN_DRAWS // 2, 8 * target.dimensions**2) * target.repeats
        while True:
            bridge = Bridge(list(self._cycles(size, max_calls)), self._groups, self._rng)
            needed = shortfall(*bridge.estimate(), log_z_variance)
            good = needed < 6 or bridge.effective_draws > 0.6 * bridge.draws
            if good or target.calls - start > (max_calls - start) / 4 or size > 300_000:
                break
            self._learn(*bridge.posterior())
            self._q = self._fit(self._q)
            self._chains = Chains(self._chains.z, self._chains.log_l, self._q)
            size = 2 * size
        while (needed > 1 or bridge.draws < MIN_DRAWS) and target.calls < max_calls:
            more = max(min(needed - 0.95, 2) * bridge.draws, MIN_DRAWS - bridge.draws)
            total = max(needed * bridge.draws, bridge.draws + more)
            for cycle in self._cycles(more, max_calls):
                bridge.add(cycle)
                show(max(bridge.draws / total, (target.calls - start) / (max_calls - start)))
            needed = shortfall(*bridge.estimate(), log_z_variance)
        return bridge

    def _learn(self, z: Floats, log_l: Floats, weights: Floats) -> None:
        """Add a sample to q's training set, leaning toward the low tail of log L, which decides d."""
        weights = weights / weights.sum()
        kept = weights > 1e-8 / len(weights)
        z, log_l, weights = z[kept], log_l[kept], weights[kept]
        below = np.minimum(log_l - weights @ log_l, 0)
        weights = weights * np.sqrt(1 + 0.25 * (below**2 / (weights @ below**2 + 1e-12)) ** 2)
        weights = np.minimum(weights, np.sqrt(weights @ weights) / 8)  # no few points may rule the fit
        self._training.add(z, log_l, weights * _effective(weights) / weights.sum())

    def _fit(self, previous: Proposal | None) -> Proposal:
        z, log_l, weights = self._training.points()
        thinned = Reservoir(int(3 * _effective(weights)) + 100, self._rng)
        thinned.add(z, log_l, weights)
        z, _, weights = thinned.points()
        return fit_proposal(z, weights, self._target.slow, 2.0 * self._target.dimensions + 4, 5, previous)

    def _cycles(self, draws: float, max_calls: float) -> Iterator[Cycle]:
        """Jumps, whose proposals are the draws from q, and then slides: more of them when q is poor."""
        target, chains, rng, n = self._target, self._chains, self._rng, len(self._chains.z)
        while draws > 0:
            jumps = max(4, round(32 * self._acceptance)) * target.repeats
            jumps = max(1, math.ceil(min(jumps * n, draws, max_calls - target.calls) / n))
            z, log_ratio = self._q.draw(jumps * n, rng, target.repeats)
            log_l = target(z)
            moves = 0
            for step in range(jumps):
                own = slice(step * n, (step + 1) * n)
                level = chains.log_weight - rng.standard_exponential(n)
                moves += int(chains.offer(z[own], log_ratio[own], log_l[own], level).sum())
            self._acceptance = moves / len(z)
            self._arc = chains.slide(target, rng, 1 if self._acceptance > 0.1 else 3, self._arc)[1]
            states = Batch(chains.z.copy(), chains.log_l.copy(), chains.log_weight.copy())
            yield Cycle(Batch(z, log_l, log_ratio + log_l), states)
            draws = draws - len(z) if target.calls < max_calls else 0


def _effective(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))
