"""Random sound triples: curved likelihoods with nuisance parameters, which the prior may cut."""

from dataclasses import replace

import numpy as np

import cosmotension as ct
from cosmotension.runs.info import RunInfo


class Curved:
    """A likelihood that is Gaussian after a rotation, a bend and an exponential stretch."""

    def __init__(self, centre, rng, name):
        size = len(centre)
        self.centre, self.constant = centre, -rng.uniform(0, 500)
        self.matrix = np.linalg.qr(rng.normal(size=(size, size)))[0] / np.exp(rng.uniform(-0.7, 0.7, size))
        self.bend, self.stretch = rng.uniform(0, 0.4), rng.uniform(0.01, 0.25)
        self.nuisances = [f"{name}{i}" for i in range(rng.choice([0, 1, 3, 8]))]
        self.coupling = rng.normal(size=(size, len(self.nuisances)))

    def __call__(self, theta):
        """log L, at the best nuisance parameters."""
        z = (theta - self.centre) @ self.matrix
        first = np.expm1(self.stretch * z[:, 0]) / self.stretch
        others = z[:, 1:] - self.bend * z[:, :1] ** 2 * (np.arange(z.shape[1] - 1) == 0)
        return self.constant - (first**2 + np.sum(others**2, axis=1)) / 2


def posterior_run(likelihoods, low, high, rng, size, label):
    """Nearly independent points, by tempering and differential-evolution steps."""

    def log_l(theta):
        return sum(each(theta) for each in likelihoods)

    theta = rng.uniform(low, high, (size, len(low)))
    values, beta = log_l(theta), 0.0
    for new_beta in [*np.geomspace(1e-3, 1, 12), *[1] * 10]:
        weights = np.exp((new_beta - beta) * (values - values.max()))
        if beta < 1:
            rows = rng.choice(size, size, p=weights / weights.sum())
            theta, values, beta = theta[rows], values[rows], new_beta
        for _ in range(6):
            i, j = rng.integers(size, size=(2, size))
            trial = theta + (theta[i] - theta[j]) * rng.uniform(0.1, 1.5, (size, 1)) / len(low) ** 0.5
            tried = log_l(trial)
            moves = np.all((trial > low) & (trial < high), axis=1)
            moves &= np.log(rng.random(size)) < beta * (tried - values)
            theta[moves], values[moves] = trial[moves], tried[moves]

    names, columns = [f"x{i}" for i in range(len(low))], [theta]
    for each in likelihoods:
        noise = rng.standard_normal((size, len(each.nuisances)))
        names += each.nuisances
        columns.append(theta @ each.coupling + noise)
        values = values - np.sum(noise**2, axis=1) / 2
    info = RunInfo(label=label).with_prior(sampled=tuple(names))
    return ct.WeightedRun(log_l=values, samples=np.hstack(columns), names=names, info=info, independent=True)


def sound_triple(seed, size=2000, distance=None):
    """Two separate runs and their joint one. Half of the priors cut the first posterior."""
    rng = np.random.default_rng(seed)
    dimensions = rng.integers(1, 7)
    direction = rng.normal(size=dimensions)
    distance = rng.uniform(0, 9) if distance is None else distance
    a = Curved(np.zeros(dimensions), rng, "a")
    b = Curved(distance * direction / np.linalg.norm(direction), rng, "b")
    low, high = np.full(dimensions, -15.0), np.full(dimensions, 15.0)
    if rng.random() < 0.5:
        low[0] = min(b.centre[0], 0) + rng.uniform(-1, 0.3)
    groups = {"a": [a], "b": [b], "ab": [a, b]}
    return [posterior_run(group, low, high, rng, size, label) for label, group in groups.items()]


def shifted(run, constant):
    """The run, as if its likelihood had another normalisation."""
    if isinstance(run, ct.NestedRun):
        likelihoods = {"log_l": run.log_l + constant, "log_l_birth": run.log_l_birth + constant}
        return ct.NestedRun(**likelihoods, samples=run.samples, names=run.names, info=run.info)
    info = replace(run.info, logged_log_z=None)
    points = {"weights": run.weights, "chain": run.chain, "independent": run.chain is None}
    return ct.WeightedRun(
        log_l=run.log_l + constant, samples=run.samples, names=run.names, info=info, **points
    )
