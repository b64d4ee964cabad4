"""Fill a pool by adaptive importance sampling, until it is large enough for nearly every mock.

The first draws follow the prior times the mocks' mean likelihood. Later ones go where the mocks lack samples.
Each draw is weighed against every proposal (Cornuet et al. 2012, arXiv:0907.1254).
"""

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp, softmax

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.moments import effective_size, whitener
from cosmotension.runs.run import Run
from cosmotension.sampling.proposal.density import Proposal, fit_proposal, tempered
from cosmotension.tension.calibration import tuning
from cosmotension.tension.calibration.linear import LinearPart, find_linear_part
from cosmotension.tension.calibration.pool import Averages, MockPosteriors, Pool
from cosmotension.tension.calibration.result import CannotCalibrate
from cosmotension.tension.calibration.simulator import Simulator


def mean_log_l(simulator: Simulator, joint: Run, mocks: Floats, rng: Generator) -> Averages:
    """⟨log L⟩ of a run on each of the mocks (n, k), which were drawn from the `joint` run."""
    starts = np.vstack([simulator.posterior_draws(tuning.STARTS, rng, run) for run in (simulator.run, joint)])
    starts = rng.permutation(starts[simulator.allows(starts)])
    linear, centre = find_linear_part(simulator, starts, rng), mocks.mean(axis=0)
    unfitted = linear.unfitted(linear.extend(mocks - centre))
    draws = _Draws(simulator, linear, centre, rng)
    for z in starts, _broad_points(simulator, rng):
        if len(z):
            draws.add(z, np.zeros(len(z)), len(z))
    _adapt(draws, unfitted, starts.shape[1])
    return MockPosteriors(_grown(draws, unfitted[: tuning.PILOT_MOCKS], rng), linear, unfitted).averages()


def _broad_points(simulator: Simulator, rng: Generator) -> Floats:
    """A nested run's points under a much flatter likelihood, which show modes that a mock might favour."""
    run = simulator.run
    if run.log_widths is None:
        return np.empty((0, len(simulator.names)))
    rows = rng.choice(len(run), tuning.STARTS, p=softmax(run.log_widths + tuning.BROAD_POWER * run.log_l))
    return simulator.space.coordinates(simulator.table(run, rows))


class _Draws:
    """The draws from a series of proposals. `pool` has those whose likelihood is not zero."""

    def __init__(self, simulator: Simulator, linear: LinearPart, centre: Floats, rng: Generator) -> None:
        self.linear, self._simulator, self._centre, self._rng = linear, simulator, centre, rng
        self._proposals: list[tuple[Proposal, int]] = []
        self.pool = self._evaluated(np.empty((0, len(simulator.names))))

    @property
    def calls(self) -> int:
        return sum(size for _, size in self._proposals)

    def add(self, z: Floats, log_weights: Floats, size: int) -> None:
        """Fit a proposal to weighted points, and draw from it."""
        dimensions = z.shape[1]
        if len(z) < 4 * dimensions + 20:
            raise CannotCalibrate("no proposal fits the mocks' posteriors")
        weights = tempered(log_weights, min(100 + dimensions**2, len(z) / 4))
        rows, chances = _thinned(weights, 1500 + 6 * dimensions**2, self._rng)
        previous = self._proposals[-1][0] if self._proposals else None
        space, splits = self._simulator.space, 1 if previous else 2
        q = fit_proposal(z[rows], weights[rows] / chances, space, splits, previous).heavy_tailed()
        self._proposals.append((q, size))

        old, new = self.pool, self._evaluated(q.draw(size, self._rng).z)
        if len(old.z):
            old = old._replace(log_ratio=-np.logaddexp(-old.log_ratio, np.log(size) - q.log_ratio(old.z)))
        if len(new.z):
            log_densities = [np.log(count) - each.log_ratio(new.z) for each, count in self._proposals]
            new = new._replace(log_ratio=-logsumexp(log_densities, axis=0))
        self.pool = Pool(*map(np.concatenate, zip(old, new, strict=True)))

    def _evaluated(self, z: Floats) -> Pool:
        residuals, rest = self._simulator.evaluate(z)
        extended = self.linear.extend(residuals - self._centre, z)
        fitted = np.square(extended @ self.linear.axes).sum(axis=1)
        in_prior_already = np.square(extended[:, len(self._centre) :]).sum(axis=1)
        log_factor = rest - (fitted - in_prior_already) / 2
        return Pool(z, self.linear.unfitted(extended), rest, log_factor, np.zeros(len(z))).take(
            rest > -np.inf
        )


def _adapt(draws: _Draws, mocks: Floats, dimensions: int) -> None:
    """Draw from the prior times a Gaussian about the mocks, until that has a fair number of samples."""
    spread = tuning.POOL_WIDENING * mocks.T @ mocks / len(mocks)
    whiten, size = whitener(np.eye(len(spread)) + spread), 1000 + 4 * dimensions**2
    for _ in range(tuning.ADAPTATIONS):
        if len(draws.pool.z) == 0:
            break
        log_weights = draws.pool.log_weight - np.square(draws.pool.unfitted @ whiten).sum(axis=1) / 2
        if effective_size(softmax(log_weights)) > size * tuning.ADAPTED:
            break
        draws.add(draws.pool.z, log_weights, size)


def _grown(draws: _Draws, mocks: Floats, rng: Generator) -> Pool:
    """Add draws until these mocks have enough samples, and then drop most of those that they do not need."""
    if len(draws.pool.z) == 0:
        raise CannotCalibrate("no proposal fits the mocks' posteriors")
    while True:
        demand, samples = MockPosteriors(draws.pool, draws.linear, mocks).demand()
        shortfall = max(
            wanted / np.quantile(samples, share) for share, wanted in tuning.WANTED_SAMPLES.items()
        )
        room = tuning.MOST_POOL_CALLS - draws.calls
        if shortfall <= 1 or room <= 0:
            break
        draws.add(
            draws.pool.z, np.log(demand), min(int(np.clip(shortfall - 1, 0.5, 1.5) * draws.calls), room)
        )
    rows, chances = _thinned(demand, tuning.LARGEST_POOL, rng)
    pool = draws.pool.take(rows)
    return pool._replace(log_ratio=pool.log_ratio - np.log(chances))


def _thinned(weights: Floats, size: int, rng: Generator) -> tuple[Ints, Floats]:
    """About `size` rows at most, each kept with a chance that follows its weight; and those chances."""
    chances = np.minimum(weights / max(weights.mean() / 2, weights.sum() / size), 1)
    rows = np.flatnonzero(rng.random(len(weights)) < chances)
    return rows, chances[rows]
