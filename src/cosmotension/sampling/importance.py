"""The importance method: find the peak, fit q about it, and weigh draws from q.

A nearly Gaussian posterior needs only a few hundred draws, with a control variate. For any other, q is
adapted in rounds and handed to the refinement stage. Whatever that cannot settle goes to nested sampling.
"""

import math

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp, softmax

from cosmotension.core.arrays import Floats
from cosmotension.core.moments import effective_size
from cosmotension.sampling import control_variates, tuning
from cosmotension.sampling.bridge import Batch
from cosmotension.sampling.optimiser import Peak, precision
from cosmotension.sampling.peaks import NeedsNestedSampling, PeakSearch
from cosmotension.sampling.progress import Show
from cosmotension.sampling.proposal.density import Proposal, fit_proposal
from cosmotension.sampling.proposal.mixture import Mixture
from cosmotension.sampling.proposal.radial import Radial
from cosmotension.sampling.refinement import Refiner
from cosmotension.sampling.solution import Solution, Stopping
from cosmotension.sampling.space import Space
from cosmotension.sampling.target import Target


def importance_sampling(
    target: Target, hints: Floats, stopping: Stopping, rng: Generator, show: Show
) -> Solution:
    """Sample until the goals are met, or raise `NeedsNestedSampling`.

    hints: points (n, d) that may lie near the peak.
    """
    show("Finding the peak", 0, target.calls)
    search = PeakSearch(target, stopping.max_calls, rng)
    peak = search.run(hints)
    q = _laplace_proposal(target.space, peak, rng)
    solution, draws = _with_control_variate(target, q, peak, stopping, rng, show)
    if solution is None:
        pool = _adapted(target, q, draws, stopping.max_calls, rng)
        solution = _with_chains(target, pool, stopping, rng, show)
    _check_coverage(solution, search.z, search.log_l, stopping)
    return solution


def _laplace_proposal(space: Space, peak: Peak, rng: Generator) -> Proposal:
    """q for the posterior of the optimiser's quadratic, with its walls and its cut. It takes no calls."""
    d, one = space.dimensions, np.ones(1)
    centre = np.where(space.periodic, 0.5, peak.z)
    gaussian = Mixture(one, centre[None], np.linalg.inv(precision(space, peak))[None], one)
    q = Proposal(space, None, gaussian, seam=peak.z - centre if space.periodic.any() else None)
    model = Target(space, lambda theta: control_variates.quadratic(space, peak, space.coordinates(theta)))
    for _ in range(2):
        draws = _draw(model, _heavy_tailed(q), 3000 + 10 * d * d, rng)
        z, weights = _training_set(draws.z, draws.log_weight, 10 * d)
        q = fit_proposal(z, weights, space, splits=0)
    return _heavy_tailed(q)


def _with_control_variate(
    target: Target,
    q: Proposal,
    peak: Peak,
    stopping: Stopping,
    rng: Generator,
    show: Show,
) -> tuple[Solution | None, Batch]:
    """The solution, unless the weights show that the posterior is far from Gaussian; and the draws."""
    start = target.calls
    draws = _draw(target, q, max(tuning.MIN_IMPORTANCE_DRAWS, 40 * target.space.dimensions), rng)
    while True:
        calls, weights = target.calls - start, softmax(draws.log_weight)
        is_even = effective_size(weights) > tuning.NEARLY_GAUSSIAN * calls
        if not (is_even and weights.max() * calls < tuning.HEAVY_WEIGHT):
            return None, draws
        moments = control_variates.estimate(q, peak, draws, rng)
        shortfall = stopping.shortfall(moments)
        if shortfall <= 1 or target.calls >= stopping.max_calls:
            kept = weights > 0
            return Solution(moments, draws.z[kept], draws.log_l[kept], weights[kept]), draws
        show("Importance sampling", 1 / shortfall, target.calls)
        more = min(np.clip(1.1 * shortfall - 1, 0.25, 1) * calls, stopping.max_calls - target.calls)
        draws = _joined(draws, _draw(target, q, math.ceil(more), rng))


def _adapted(target: Target, q: Proposal, draws: Batch, max_calls: float, rng: Generator) -> Batch:
    """Fit q again and again to all the draws so far, each weighed against every q (Cornuet et al. 2012)."""
    space, d = target.space, target.space.dimensions
    size = 1000 + 4 * d * d
    proposals, counts, before = [q], [len(draws.z)], 0.0
    pool = Batch(*(column[draws.log_weight > -np.inf] for column in draws))
    for _ in range(tuning.ADAPTATIONS):
        if target.calls >= max_calls or len(pool.z) < 4 * d:
            break
        q = _heavy_tailed(fit_proposal(*_training_set(pool.z, pool.log_weight, size / 8), space, 1, q))
        draws = _draw(target, q, size, rng)
        proposals.append(q)
        counts.append(len(draws.z))
        z, log_l, _ = _joined(pool, Batch(*(column[draws.log_weight > -np.inf] for column in draws)))
        log_densities = [math.log(n) - each.log_ratio(z) for each, n in zip(proposals, counts, strict=True)]
        pool = Batch(z, log_l, log_l - logsumexp(log_densities, axis=0))
        effective = effective_size(softmax(pool.log_weight))
        print(
            "   adapt",
            target.calls,
            round(effective_size(softmax(draws.log_weight)) / size, 3),
            round(effective),
        )
        if effective > size / 2 and effective - before > tuning.MIN_EFFICIENCY * size:
            return pool
        before = effective
    raise NeedsNestedSampling("no proposal fits the posterior")


def _with_chains(target: Target, pool: Batch, stopping: Stopping, rng: Generator, show: Show) -> Solution:
    """The refinement stage, started from the adapted draws in place of dead points."""
    refiner = Refiner(target, pool.z, pool.log_l, softmax(pool.log_weight), rng)
    bridge = refiner.run(0, stopping, show)
    print("   chains", target.calls, bridge.draws, bridge.effective_draws / bridge.draws, refiner.acceptance)
    return bridge.solution()


def _check_coverage(solution: Solution, z: Floats, log_l: Floats, stopping: Stopping) -> None:
    """Refuse a solution that misses a broad, faint part of the posterior, which prior draws can see."""
    log_z, mean_log_l, d = solution.moments.mean
    below = (log_l > -np.inf) & (log_l < solution.log_l[solution.weights > 0].min())
    adds_to_d = 2 * np.exp(log_l[below] - log_z) @ (log_l[below] - mean_log_l) ** 2 / len(z)
    if adds_to_d * stopping.allowed.value > solution.moments.covariance[2, 2] ** 0.5:
        raise NeedsNestedSampling("the posterior has a faint tail that the proposal misses")


def _draw(target: Target, q: Proposal, calls: int, rng: Generator) -> Batch:
    """Draws from q, of which about `calls` are inside the prior. The rest cost nothing, and weigh nothing."""
    inside = max(target.space.allows(q.draw(1000, rng).z).mean(), 0.01)
    z, log_ratio, _ = q.draw(math.ceil(calls / inside), rng)
    log_l = target(z, log_ratio > -np.inf)
    if not np.any(log_l > -np.inf):
        raise NeedsNestedSampling("no proposal fits the posterior")
    return Batch(z, log_l, log_ratio + log_l)


def _training_set(z: Floats, log_weight: Floats, effective: float) -> tuple[Floats, Floats]:
    """Points, with their weights tempered until they are worth `effective` equal ones."""
    z, log_weight = z[log_weight > -np.inf], log_weight[log_weight > -np.inf]
    for power in np.geomspace(1, 1e-4, 60):
        weights = softmax(power * log_weight)
        if effective_size(weights) >= min(effective, len(z) / 2):
            break
    kept = weights > 1e-4 / len(weights)
    return z[kept], weights[kept]


def _heavy_tailed(q: Proposal) -> Proposal:
    d = q.space.dimensions
    return q.with_profile(Radial.student(d, dof=d + 3))


def _joined(first: Batch, second: Batch) -> Batch:
    return Batch(*(np.concatenate(pair) for pair in zip(first, second, strict=True)))
