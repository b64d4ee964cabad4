"""Runs with known answers: Gaussians in a box, and likelihoods on a grid."""

from functools import reduce

import numpy as np
from scipy.stats import truncnorm

import cosmotension as ct
from cosmotension.runs.info import RunInfo
from cosmotension.tension.statistics import log_tension_probability, sigma_of


class Peak:
    """A likelihood that is a product of Gaussians, given as name=(mean, sd)."""

    def __init__(self, log_l_max=0.0, **gaussians):
        self.log_l_max, self.gaussians = log_l_max, gaussians

    def __call__(self, p):
        return self.log_l_max - sum(((p[n] - mean) / sd) ** 2 for n, (mean, sd) in self.gaussians.items()) / 2

    def __mul__(self, other):
        merged, log_l_max = self.gaussians | other.gaussians, self.log_l_max + other.log_l_max
        for name in self.gaussians.keys() & other.gaussians.keys():
            (m, s), (n, t) = self.gaussians[name], other.gaussians[name]
            merged[name] = ((m * t**2 + n * s**2) / (s**2 + t**2), s * t / np.hypot(s, t))
            log_l_max -= (m - n) ** 2 / (s**2 + t**2) / 2
        return Peak(log_l_max, **merged)

    def truth(self, box):
        """(log Z, ⟨log L⟩, d) under a uniform prior on `box`."""
        total = np.array([self.log_l_max, self.log_l_max, 0])
        for name, (mean, sd) in self.gaussians.items():
            low, high = (np.array(box[name]) - mean) / sd
            z = truncnorm(low, high)
            log_z = -(z.median() ** 2) / 2 - z.logpdf(z.median()) - np.log(high - low)
            total = total + np.array([log_z, -z.moment(2) / 2, (z.moment(4) - z.moment(2) ** 2) / 2])
        return total

    def run(self, box, seed, nlive=500, where=None, stated=True):
        """A perfect nested run: each new point is drawn, by rejection, from the prior inside its contour."""
        rng, names = np.random.default_rng(seed), list(self.gaussians)
        (mean, sd), (low, high) = np.array([*self.gaussians.values()]).T, np.array([box[n] for n in names]).T
        prior = ct.Prior({name: ct.Uniform(*box[name]) for name in names}, where=where)
        births, rows = np.full(nlive, -np.inf), []
        while len(births):
            reach = sd * np.sqrt(2 * (self.log_l_max - births))[:, None]
            points, todo = np.empty((len(births), len(names))), np.arange(len(births))
            while len(todo):
                trial = rng.uniform(np.maximum(mean - reach[todo], low), np.minimum(mean + reach[todo], high))
                points[todo] = trial
                todo = todo[(self(prior.columns(trial)) <= births[todo]) | ~prior.allows(trial)]
            log_l = self(prior.columns(points))
            rows.append(np.column_stack([log_l, births, points]))
            births = log_l[log_l < self(prior.columns(mean.clip(low, high)[None]))[0] - 0.01]
        table = np.concatenate(rows)
        allowed = where and ct.Estimate(
            prior.allows(prior.transform(rng.random((10**5, len(low))))).mean(), 0
        )
        info = (
            RunInfo().with_prior(stated=prior, sampled=tuple(names), allowed_fraction=allowed)
            if stated
            else RunInfo()
        )
        return ct.NestedRun(
            log_l=table[:, 0], log_l_birth=table[:, 1], samples=table[:, 2:], names=names, info=info
        )


def all_runs(peaks, box, seed=0, **options):
    """Each peak's run, and then the joint one."""
    every = [*peaks, reduce(Peak.__mul__, peaks)]
    return [peak.run(box, [seed, i], **options) for i, peak in enumerate(every)]


def compared(runs, **options):
    return ct.compare(*runs[:-1], joint=runs[-1], **options)


def true_ratios(peaks, box):
    """(log R, log S, d)."""
    return (reduce(Peak.__mul__, peaks).truth(box) - sum(peak.truth(box) for peak in peaks)) * [1, 1, -1]


def agree(a, b, errors=4):
    return abs(a.value - b.value) <= errors * np.hypot(a.error, b.error)


class Grid:
    """Two likelihoods on a fine grid of the prior: exact statistics, and samples of each posterior."""

    def __init__(self, prior, first, second, cells=400_000):
        self.prior, dimensions = prior, len(prior.names)
        self.side = round(cells ** (1 / dimensions))
        axes = [(np.arange(self.side) + 0.5) / self.side] * dimensions
        self.cube = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, dimensions)
        self.likelihoods = first, second, lambda p: first(p) + second(p)
        columns = prior.columns(prior.transform(self.cube))
        self.weights, moments = [], []
        for log_l in (likelihood(columns) for likelihood in self.likelihoods):
            weights = np.exp(log_l - log_l.max())
            mean = np.average(log_l, weights=weights)
            d = 2 * np.average((log_l - mean) ** 2, weights=weights)
            moments.append(np.array([np.log(weights.mean()) + log_l.max(), mean, d]))
            self.weights.append(weights / weights.sum())
        self.log_r, self.log_s, self.d = (moments[2] - moments[0] - moments[1]) * [1, 1, -1]
        self.sigma = float(sigma_of(log_tension_probability(self.log_s, self.d)))

    def runs(self, size=10_000, seed=0):
        rng, runs = np.random.default_rng(seed), []
        for likelihood, weights in zip(self.likelihoods, self.weights, strict=True):
            cube = self.cube[rng.choice(len(weights), size, p=weights)]
            columns = self.prior.columns(
                self.prior.transform(cube + (rng.random(cube.shape) - 0.5) / self.side)
            )
            names = [*self.prior.names, *self.prior.derived]
            samples = np.column_stack([columns[name] for name in names])
            info = RunInfo().with_prior(stated=self.prior, sampled=self.prior.names)
            runs.append(ct.WeightedRun(log_l=likelihood(columns), samples=samples, names=names, info=info))
        return runs


def _normal(value, mean, sd):
    return -(((value - mean) / sd) ** 2) / 2


def _counts(rate, count):
    return count * np.log(rate) - rate


def _box(**limits):
    return ct.Prior({name: ct.Uniform(*pair) for name, pair in limits.items()})


SKEWED = {
    "log-normal, 1 parameter": (
        _box(x=(0, 30)),
        lambda p: _normal(np.log(p["x"]), 0, 0.4),
        lambda p: _normal(np.log(p["x"]), 1.5, 0.15),
    ),
    "log-normal, 2 parameters": (
        _box(x=(0, 15), y=(0, 15)),
        lambda p: _normal(np.log(p["x"]), 0, 0.3) + _normal(np.log(p["y"]), 1, 0.3),
        lambda p: _normal(np.log(p["x"]), 1.2, 0.25) + _normal(np.log(p["y"]), 0.2, 0.3),
    ),
    "Poisson counts, 4 against 22": (
        _box(x=(0, 100)),
        lambda p: _counts(p["x"], 4),
        lambda p: _counts(p["x"], 22),
    ),
    "skewed to the left": (
        _box(x=(-100, 0)),
        lambda p: _counts(-p["x"], 6),
        lambda p: _counts(-4 * p["x"], 70),
    ),
    "a variance, from 12 and 40 points": (
        ct.Prior({"x": ct.LogUniform(0.05, 100)}),
        lambda p: -6 * (np.log(p["x"]) + 1 / p["x"]),
        lambda p: -20 * (np.log(p["x"]) + 4 / p["x"]),
    ),
    "a banana against a spot": (
        _box(x=(0.05, 1), y=(0.3, 2)),
        lambda p: (
            _normal(np.log(p["y"] * (p["x"] / 0.3) ** 0.5), -0.3, 0.03) + _normal(np.log(p["x"]), -1.2, 0.3)
        ),
        lambda p: _normal(p["x"], 0.315, 0.01) + _normal(p["y"], 0.82, 0.015),
    ),
    "a banana across the whole prior": (
        _box(x=(0.1, 0.9), y=(0.3, 1.6)),
        lambda p: _normal(p["y"] * (p["x"] / 0.3) ** 0.5, 0.74, 0.02),
        lambda p: _normal(p["x"], 0.315, 0.008) + _normal(p["y"], 0.82, 0.008),
    ),
    "one direction left to the prior": (
        _box(x=(0, 12), y=(0, 1)),
        lambda p: _normal(np.log(p["x"]), 0, 0.35),
        lambda p: _normal(np.log(p["x"]), 1.1, 0.1) + _normal(p["y"], 0.85, 0.03),
    ),
    "skewed, and consistent": (
        _box(x=(0, 40), y=(0, 40)),
        lambda p: _counts(p["x"], 5) + _counts(p["y"], 9),
        lambda p: _counts(p["x"], 9) + _counts(p["y"], 6),
    ),
}

CUT = {
    "a peak on the prior's edge": (_box(x=(0, 1)), Peak(x=(0, 0.05)), Peak(x=(0.27, 0.02))),
    "a wide peak cut by the prior": (_box(x=(0, 1)), Peak(x=(0.3, 0.2)), Peak(x=(0.9, 0.02))),
    "a peak beyond the edge": (_box(x=(0, 1)), Peak(x=(-0.08, 0.05)), Peak(x=(0.12, 0.02))),
    "a tilted peak on the edge": (
        _box(x=(0, 1), y=(-1, 1)),
        lambda p: _normal(p["x"], 0, 0.06) + _normal(p["y"], -2 * p["x"], 0.04),
        Peak(x=(0.03, 0.05), y=(0.2, 0.03)),
    ),
}
