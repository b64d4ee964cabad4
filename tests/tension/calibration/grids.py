"""Plain simulation on a grid: the oracle for calibrated p, and exact runs to calibrate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, softmax

import cosmotension as ct
from cosmotension.core.likelihood import Likelihood


@dataclass
class Grid:
    """Datasets with unit noise about `predictions`, on a grid of the prior's quantiles."""

    prior: ct.Prior
    predictions: list
    side: int = 400

    @cached_property
    def theta(self):
        axis = (np.arange(self.side) + 0.5) / self.side
        cube = np.stack(np.meshgrid(*[axis] * len(self.prior.names)), axis=-1).reshape(
            -1, len(self.prior.names)
        )
        theta = self.prior.transform(cube)
        return theta[self.prior.allows(theta)]

    @cached_property
    def means(self):
        return [predict(self.prior.columns(self.theta)) for predict in self.predictions]

    def log_ls(self, vectors):
        """Each dataset's log L (mocks, points) for its vectors (mocks, k), and then the joint one."""
        pairs = zip(map(np.atleast_2d, vectors), self.means, strict=True)
        each = [y @ m.T - (y * y).sum(axis=1)[:, None] / 2 - (m * m).sum(axis=1) / 2 for y, m in pairs]
        return [*each, sum(each)]

    def log_s(self, vectors):
        *separate, joint = (np.vecdot(softmax(log_l, axis=1), log_l) for log_l in self.log_ls(vectors))
        return joint - sum(separate)

    def draw(self, rows, rng, widening=1):
        return [m[rows] + widening * rng.standard_normal(m[rows].shape) for m in self.means]

    def sigma(self, vectors, rng, mocks=20_000, widening=2.0):
        """The calibrated sigma. The noise is widened, and weighted back, to reach into the tail."""
        posterior, observed = softmax(self.log_ls(vectors)[-1][0]), self.log_s(vectors)[0]
        batch, shares = max(500_000 // len(posterior), 1), []
        for _ in range(-(-mocks // batch)):
            rows = rng.choice(len(posterior), batch, p=posterior)
            data = self.draw(rows, rng, widening)
            noise = np.hstack([y - m[rows] for y, m in zip(data, self.means, strict=True)])
            weights = np.prod(widening * np.exp(noise**2 * (widening**-2 - 1) / 2), axis=1)
            shares.append(np.mean(weights * (self.log_s(data) <= observed)))
        return -ndtri(min(np.mean(shares), 1) / 2)

    def datasets(self, vectors):
        pairs = enumerate(zip(vectors, self.predictions, strict=True))
        return [
            ct.GaussianData(y, np.eye(np.size(y)), predict, name=f"data {i}") for i, (y, predict) in pairs
        ]

    def runs(self, vectors, rng, *, simulable=True, size=20_000):
        """Equally weighted samples of each posterior, the joint one last."""
        data, runs = self.datasets(vectors), []
        for own, log_l in zip([*([each] for each in data), data], self.log_ls(vectors), strict=True):
            rows = rng.choice(len(self.theta), size, p=softmax(log_l[0]))
            run = ct.WeightedRun(
                log_l=log_l[0, rows],
                weights=np.ones(size),
                samples=self.theta[rows],
                names=self.prior.names,
                independent=True,
            )
            if simulable:
                runs.append(run.with_info(problem=Likelihood(own, self.prior).problem()))
            else:
                runs.append(run.with_prior(stated=self.prior, sampled=self.prior.names))
        return runs


def measurements(low, high, *measured):
    """The grid for x in a range, and the vectors for its measurements, each a (value, error)."""
    predictions = [lambda p, error=error: p["x"][:, None] / error for _, error in measured]
    return Grid(ct.Prior({"x": ct.Uniform(low, high)}), predictions), [
        [value / error] for value, error in measured
    ]
