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

from cosmotension.clusters import tuning
from cosmotension.clusters.galaxies import LEAST_SQUARES, Galaxies
from cosmotension.clusters.likelihood import ClusterLikelihood
from cosmotension.clusters.priors import population_at, population_parameters, population_prior
from cosmotension.core.arrays import Floats
from cosmotension.core.dataset import Dataset
from cosmotension.core.moments import effective_size
from cosmotension.core.notes import Note
from cosmotension.runs.draws import generator
from cosmotension.runs.info import RunInfo
from cosmotension.runs.reweighting import Reweighter
from cosmotension.runs.run import Run
from cosmotension.runs.tuning import DEFAULT_DRAWS
from cosmotension.runs.weighted import WeightedRun
from cosmotension.sampling.progress import progress_bar
from cosmotension.sampling.sample import sample

_BATCH = 100
_TEMPER = 0.75  # the stand-in's log L is scaled by this, so that its posterior covers the true one


def free_run(likelihood: ClusterLikelihood, fixed: Run, *, seed: int, progress: bool) -> Run:
    """The run with every free parameter, given the run with the halo's alone."""
    rng, galaxies, prior = generator(seed), likelihood.galaxies, likelihood.prior
    guide = fixed
    if likelihood.centre.names:
        is_exact = galaxies.method == LEAST_SQUARES
        stand_in = Dataset(lambda p: (1 if is_exact else _TEMPER) * likelihood.stand_in(p), name="shapes")
        guide_prior = prior if is_exact else likelihood.halo_prior.flat.extended(likelihood.centre)
        guide = sample(stand_in, guide_prior, nlive=500, seed=seed, max_calls=60_000, progress=progress)
        if is_exact:
            return guide
    points = guide.posterior
    halo = np.column_stack([points[name] for name in prior.names if name not in likelihood.shapes.names])
    if likelihood.shapes.names:
        best = halo[points.log_l.argmax()]
        draw_shapes = _shape_proposal(
            galaxies, lambda theta: float(likelihood(prior.columns(np.append(best, theta)[None]))[0])
        )

    # The guide's likelihood is its posterior's density over the prior's, times its evidence.
    theta, log_guide, log_ratio = np.empty((0, len(prior.names))), np.empty(0), np.empty(0)
    with progress_bar(progress) as show:
        effective = 0.0
        while effective < tuning.FREE_EFFECTIVE_SAMPLES and len(theta) < tuning.FREE_MAX_CALLS:
            rows = rng.choice(len(points), _BATCH, p=points.weights)
            new, log_density = halo[rows], points.log_l[rows]
            if likelihood.shapes.names:
                shapes, log_shapes_density = draw_shapes(rng)
                new, log_density = np.hstack([new, shapes]), log_density + log_shapes_density
            theta, log_guide = np.vstack([theta, new]), np.append(log_guide, log_density)
            log_ratio = np.append(log_ratio, likelihood(prior.columns(new)) - log_density)
            effective = effective_size(np.exp(log_ratio - log_ratio.max()))
            show("Reweighting", min(effective / tuning.FREE_EFFECTIVE_SAMPLES, 1), len(theta))

    columns = prior.columns(theta)
    info = RunInfo(logged_log_z=guide.stats(seed=seed).log_z).with_prior(stated=prior, sampled=prior.names)
    names = (*prior.names, *prior.derived)
    samples = np.column_stack([columns[name] for name in names])
    drawn = WeightedRun(log_l=log_guide, samples=samples, names=names, info=info, independent=True)
    if effective < tuning.FREE_EFFECTIVE_SAMPLES / 4:
        text = f"the free fit has only {effective:.0f} effective samples, so its intervals are rough."
        info = replace(
            info, warnings=(Note("few-samples", f"{text} Sample cluster_dataset for a full run."),)
        )
    reweighter = Reweighter(drawn, drawn.draws(DEFAULT_DRAWS, rng))
    return reweighter.run(reweighter(np.zeros(len(theta)), log_ratio), info)


def population_gain(galaxies: Galaxies, seed: int) -> float:
    """With no lens, log Z of a free population less log L of the fixed one."""

    def log_l(theta: Floats) -> float:
        return replace(galaxies, population=population_at(theta.tolist())).unlensed_log_likelihood()

    theta, log_q = _shape_proposal(galaxies, log_l)(np.random.default_rng(seed))
    log_z = logsumexp([log_l(each) for each in theta] - log_q) - np.log(len(theta))
    return float(log_z - galaxies.unlensed_log_likelihood())


def _shape_proposal(
    galaxies: Galaxies, log_l: Callable[[Floats], float]
) -> Callable[[np.random.Generator], tuple[Floats, Floats]]:
    """Student's t about the best population, in the prior's unit cube: there Beta's ridge is straight."""
    from scipy.stats import multivariate_t

    prior = population_prior(galaxies.population)

    def cost(u: Floats) -> float:
        return -log_l(prior.transform(u[None])[0])

    fitted = population_parameters(galaxies.population)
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
