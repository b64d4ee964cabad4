"""A search for modes that nested sampling lost.

A narrow mode can lose its last live point by chance, although it has a wide basin. So some of the
first points climb uphill, each alone, and any that ends high where q does not reach is reported.
"""

import numpy as np
from numpy.random import Generator

from cosmotension.core.arrays import Floats
from cosmotension.sampling import tuning
from cosmotension.sampling.proposal.density import Proposal
from cosmotension.sampling.proposal.mixture import squared_lengths
from cosmotension.sampling.target import Target


def lost_modes(
    target: Target, q: Proposal, z: Floats, log_l: Floats, starts: Floats, rng: Generator
) -> Floats:
    """Points scattered about the lost modes, if any, given posterior samples z and the q fitted to them."""
    space, d = target.space, target.space.dimensions

    def height(points: Floats) -> Floats:
        log_prior = space.log_prior(points)
        return log_prior + target(points, log_prior > -np.inf)

    # Steps take the shape of the main known mode.
    labels = q.mixture.memberships(q.latent(z))[0].argmax(axis=0)
    main = z[labels == np.bincount(labels).argmax()]
    offsets = main - main.mean(axis=0)

    def scattered(centres: Floats, scales: Floats) -> Floats:
        steps = rng.standard_normal((len(centres), len(main))) @ offsets / np.sqrt(len(main))
        points: Floats = centres + steps * scales
        points[:, space.bounded] = 1 - abs(points[:, space.bounded] % 2 - 1)  # reflected at the walls
        return points

    scouts: Floats = starts.copy()
    heights, scales = height(starts), np.ones((len(starts), 1))
    for _ in range(25 * d + 30):
        trials = scattered(scouts, scales)
        new = height(trials)
        higher = new > heights
        scouts[higher], heights[higher] = trials[higher], new[higher]
        scales *= np.where(higher, 1.5, 0.9)[:, None]  # steady when a fifth succeed (Rechenberg 1973)

    known = log_l + space.log_prior(z)
    uncovered = heights - space.log_prior(scouts) + q.log_ratio(scouts) - np.median(log_l + q.log_ratio(z))
    stray = (heights > np.quantile(known, 0.1)) & (uncovered > tuning.UNCOVERED)
    if not stray.any():
        return scouts[:0]
    scouts, heights = scouts[stray], heights[stray]
    nearest = [squared_lengths((z - scout) / (offsets.std(axis=0) + 1e-300)).argmin() for scout in scouts]
    apart = height((scouts + z[nearest]) / 2) < np.minimum(heights, known[nearest]) - tuning.VALLEY
    # A Gaussian's peak lies Var(log L) above its mean, so anything far higher is a spike on top of it.
    spike = heights > known.mean() + 2 * known.var() + tuning.UNCOVERED
    scouts, heights = scouts[apart | spike], heights[apart | spike]
    if not len(scouts):
        return starts[:0]
    widths = np.ones((len(scouts), 1))
    for _ in range(60):  # toward the width at which the height has fallen by d / 2
        widths *= np.where(heights - height(scattered(scouts, widths)) > d / 2, 0.85, 1.1)[:, None]
    return scattered(
        np.resize(scouts, (tuning.POINTS_PER_LOST_MODE, d)),
        np.resize(widths, (tuning.POINTS_PER_LOST_MODE, 1)),
    )
