"""The posterior with a free centre or population.

Each call of that likelihood costs a marginal for every galaxy, too dear for nested sampling. So a cheap
stand-in is sampled, and its points are given their exact weights (importance sampling).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import multivariate_t

from cosmotension.clusters.free_likelihood import (
    FreeLikelihood,
    LeastSquares,
    population_at,
    population_parameters,
    population_prior,
)
from cosmotension.clusters.galaxies import Sources
from cosmotension.core.arrays import Floats
from cosmotension.core.dataset import Dataset
from cosmotension.core.estimate import Estimate
from cosmotension.core.moments import effective_size
from cosmotension.core.prior import Prior
from cosmotension.runs.info import RunInfo
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun
from cosmotension.sampling.progress import progress_bar
from cosmotension.sampling.sample import sample

EFFECTIVE_SAMPLES = 400
MAX_CALLS = 6000
_BATCH = 100
_TEMPER = 0.75  # the stand-in's log L is scaled by this, so that its posterior covers the true one


def free_run(
    sources: Sources, prior: Prior, fixed: Run, *, population: bool, seed: int, progress: bool
) -> WeightedRun:
    """`prior` has the halo and any offsets; `fixed` is the run with everything else fixed."""
    rng = np.random.default_rng(seed)
    centre = len(prior.names) > 2
    exact = FreeLikelihood(sources, centre=centre, population=population)
    guide = fixed
    if centre:
        stand_in = LeastSquares(sources)
        tempered = Dataset(lambda p: _TEMPER * stand_in(p))
        guide = sample(tempered, prior, nlive=500, seed=seed, max_calls=60_000, progress=progress)
    log_z, points = guide.stats(seed=seed).log_z, guide.posterior
    assert log_z is not None
    halo_names = prior.names
    if population:
        best = [points[name][points.log_l.argmax()] for name in halo_names]
        shapes = population_prior(sources.population)
        prior = prior.extended(shapes)
        draw_shapes = _shape_proposal(
            sources, shapes, lambda theta: float(exact(prior.columns(np.append(best, theta)[None]))[0])
        )

    theta, log_l, log_w = np.empty((0, len(prior.names))), np.empty(0), np.empty(0)
    with progress_bar(progress) as show:
        effective = 0.0
        while effective < EFFECTIVE_SAMPLES and len(theta) < MAX_CALLS:
            rows = rng.choice(len(points), _BATCH, p=points.weights)
            new = np.column_stack([points[name][rows] for name in halo_names])
            log_q = points.log_l[rows] - log_z.value  # the proposal's density, over the prior's
            if population:
                values, log_density = draw_shapes(rng)
                new, log_q = np.hstack([new, values]), log_q + log_density
            theta, log_l = np.vstack([theta, new]), np.append(log_l, exact(prior.columns(new)))
            log_w = np.append(log_w, log_l[-_BATCH:] - log_q)
            effective = effective_size(weights := np.exp(log_w - log_w.max()))
            show("Reweighting", min(effective / EFFECTIVE_SAMPLES, 1), len(theta))

    error = np.hypot(np.sqrt(max(1 / effective - 1 / len(theta), 0)), log_z.error or 0)
    warnings = []
    if effective < EFFECTIVE_SAMPLES / 4:
        warnings.append(
            f"the free fit has only {effective:.0f} effective samples, so its intervals are rough. "
            "Sample cluster_dataset for a full run."
        )
    info = RunInfo(
        logged_log_z=Estimate(float(logsumexp(log_w) - np.log(len(theta))), float(error)),
        warnings=tuple(warnings),
    ).with_prior(stated=prior, sampled=prior.names)
    return WeightedRun(
        log_l=log_l, weights=weights, samples=theta, names=prior.names, info=info, independent=True
    )


def no_lens_evidence(sources: Sources, seed: int) -> float:
    """log Z of a free population with no lens."""
    prior = population_prior(sources.population)

    def log_l(theta: Floats) -> float:
        return replace(sources, population=population_at(theta.tolist())).unlensed_log_likelihood()

    theta, log_q = _shape_proposal(sources, prior, log_l)(np.random.default_rng(seed))
    return float(logsumexp([log_l(each) for each in theta] - log_q) - np.log(len(theta)))


def _shape_proposal(
    sources: Sources, prior: Prior, log_l: Callable[[Floats], float]
) -> Callable[[np.random.Generator], tuple[Floats, Floats]]:
    """Student's t about the best population, in the prior's unit cube: there Beta's ridge is straight."""

    def cost(u: Floats) -> float:
        return -log_l(prior.transform(u[None])[0])

    fitted = population_parameters(sources.population)
    distributions: Any = prior.distributions
    start = np.clip([distributions[name].cdf(value) for name, value in fitted.items()], 0.03, 0.97)
    steps, h = np.eye(len(start)), 0.003
    options = {"initial_simplex": np.vstack([start, start - 0.02 * steps]), "xatol": 0.005, "fatol": 0.05}
    bounds = [(3 * h, 1 - 3 * h)] * len(start)
    mode = minimize(cost, start, method="Nelder-Mead", bounds=bounds, options=options).x
    hessian = [
        [sum(s * t * cost(mode + h * (s * a + t * b)) for s in (1, -1) for t in (1, -1)) for a in steps]
        for b in steps
    ]
    curvature, axes = np.linalg.eigh(np.divide(hessian, 4 * h**2))
    proposal = multivariate_t(mode, axes / curvature.clip(10) @ axes.T, df=4)

    def draw(rng: np.random.Generator) -> tuple[Floats, Floats]:
        u = proposal.rvs(200 * _BATCH, random_state=rng).reshape(-1, len(start))
        inside = ((u > 0) & (u < 1)).all(axis=1)
        u = u[inside][:_BATCH]
        return prior.transform(u), proposal.logpdf(u) - np.log(inside.mean())

    return draw
