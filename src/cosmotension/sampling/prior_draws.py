"""The first live points, and the share of the prior that a cut allows."""

import math

import numpy as np
from numpy.random import Generator

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.sampling import tuning
from cosmotension.sampling.proposal.density import fit_proposal
from cosmotension.sampling.space import Space
from cosmotension.sampling.target import Target

BATCH = 2**14


def draw_allowed(space: Space, n: int, rng: Generator) -> Floats:
    """n draws from the prior, inside its cut."""
    found: list[Floats] = []
    count = tried = 0
    while count < n:
        z = space.draw(min(BATCH, max(n, tried)), rng)
        found.append(z[space.allows(z)])
        count, tried = count + len(found[-1]), tried + len(z)
        if count + 3 < tuning.MIN_ALLOWED_FRACTION * tried:
            raise InputError(
                f"`where` allows {count} of {tried:,} points drawn from the prior. Check the cut, or narrow "
                f"the prior so that it allows at least {tuning.MIN_ALLOWED_FRACTION:g} of it."
            )
    return np.concatenate(found)[:n]


def first_points(target: Target, n: int, rng: Generator) -> tuple[Floats, Floats]:
    """Prior draws and their log L, until about n have a likelihood above zero. The rest count as volume."""
    z = draw_allowed(target.space, n, rng)
    log_l = target(z)
    while (finite := int(np.isfinite(log_l).sum())) < n:
        if finite + 10 < tuning.MIN_FINITE_FRACTION * len(z):
            raise InputError(
                f"the likelihood is -inf at {len(z) - finite:,} of {len(z):,} points drawn from the prior. "
                "Check it, narrow the prior, or cut the unphysical region out with `where`."
            )
        if finite >= 100 and len(z) >= 100 * n:
            break
        more = draw_allowed(
            target.space, min(len(z), math.ceil((n - finite) * len(z) / (finite + 1)) + 4), rng
        )
        z, log_l = np.concatenate([z, more]), np.concatenate([log_l, target(more)])
    return z, log_l


def allowed_fraction(space: Space, rng: Generator) -> Estimate:
    """The share of the prior that the cut allows. It costs no likelihood calls.

    Plain counting would take millions of draws for a tight cut, so most draws come from a density
    fitted to the allowed region. The rest come from the prior, which bounds the weights.
    """
    if space.prior.where is None:
        return Estimate(1.0, 0.0)
    plain = space.allows(space.draw(BATCH, rng)).mean()
    from_prior = BATCH if plain > 0.3 else BATCH // 8
    q = None
    if from_prior < BATCH:
        z = draw_allowed(space, 2000 if plain > 1e-3 else 300, rng)
        q = fit_proposal(z, np.ones(len(z)), space, splits=3)
    total = squares = 0.0
    for batches in range(1, 129):
        z = space.draw(from_prior, rng)
        weights = np.ones(BATCH)
        if q:
            drawn, log_ratio, _ = q.draw(BATCH - from_prior, rng)
            in_box = log_ratio > -np.inf
            log_ratio = np.concatenate([q.log_ratio(z), log_ratio[in_box]]).clip(-700, 700)
            z = np.concatenate([z, drawn[in_box]])
            weights = BATCH / (from_prior + len(drawn) * np.exp(-log_ratio))
        weights = weights[space.allows(z)]
        total, squares = total + weights.sum(), squares + float(weights @ weights)
        error = math.sqrt(max(squares / total**2 - 1 / (batches * BATCH), 0))
        if error < tuning.FRACTION_ERROR:
            break
    fraction = float(total) / (batches * BATCH)
    return Estimate(fraction, fraction * error)
