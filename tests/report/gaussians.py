"""Exact samples of two Gaussian datasets in a box, which disagree only in x − y, and of their product."""

import numpy as np

import cosmotension as ct
from cosmotension.runs.info import RunInfo

HALF_WIDTH = 40
COVARIANCE = np.array([[1, 0.9, 0], [0.9, 1, 0], [0, 0, 1]])
SHIFT = np.array([1.4, -1.2, 0.1])

HOSTILE = "<b>_a&$x$ [red]\x1b[2J{{7*7}}%\\input"
"""A name with something for HTML, Matplotlib, Rich, the terminal, Jinja and LaTeX to misread."""


def run_of(label, means, *, names=("x", "y", "z"), labels=None, size=4000, seed=0):
    """The run on the product of Gaussians with these means, each with `COVARIANCE` and a peak of 1."""
    centre, covariance = np.mean(means, axis=0), COVARIANCE / len(means)
    samples = np.random.default_rng(seed).multivariate_normal(centre, covariance, size)

    def log_l(theta):
        precision = np.linalg.inv(COVARIANCE)
        return sum(-0.5 * np.sum((theta - mean) @ precision * (theta - mean), axis=-1) for mean in means)

    log_z = log_l(centre) + 0.5 * np.linalg.slogdet(2 * np.pi * covariance)[1] - 3 * np.log(2 * HALF_WIDTH)
    info = RunInfo(label=label, labels=labels or {}, logged_log_z=ct.Estimate(float(log_z), 0.02)).with_prior(
        sampled=tuple(names), stated=ct.Prior({name: ct.Uniform(-HALF_WIDTH, HALF_WIDTH) for name in names})
    )
    return ct.WeightedRun(log_l=log_l(samples), samples=samples, names=names, info=info)


def triple(first="A", shift=SHIFT, **options):
    return (
        run_of(first, [0 * shift], seed=1, **options),
        run_of("B", [shift], seed=2, **options),
        run_of("AB", [0 * shift, shift], seed=3, **options),
    )


def comparison_of(*arguments, **options):
    a, b, joint = triple(*arguments, **options)
    return ct.compare(a, b, joint=joint)
