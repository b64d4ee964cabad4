"""Likelihood calls of the importance method, beside nautilus at the same accuracy. About 10 minutes."""

import logging
import math
import sys

import numpy as np

import cosmotension as ct
from benchmarks.common import print_table
from benchmarks.problems import PROBLEMS
from cosmotension.core.likelihood import Likelihood
from cosmotension.runs.noise import influence
from cosmotension.sampling.tuning import IMPORTANCE_GOALS

SEEDS = 10
NAUTILUS_LIVE = 500  # a quarter of its default, which saves it calls
LIMITS = {  # the paper's default prior
    "ombh2": (0.005, 0.1),
    "omch2": (0.001, 0.99),
    "theta": (0.5, 10),
    "tau": (0.01, 0.8),
    "logA": (1.61, 3.91),
    "ns": (0.8, 1.2),
}


def problem(name):
    """The likelihood and the prior of a test problem, or of built-in datasets joined by +."""
    if name in PROBLEMS:
        known = PROBLEMS[name]()
        return known.log_l, known.prior
    prior = ct.lcdm(ct.Prior({key: ct.Uniform(*pair) for key, pair in LIMITS.items()}))
    return [ct.load_dataset(each) for each in name.split("+")], prior


def solve(name, **options):
    return ct.sample(*problem(name), method="importance", progress=False, **options)


def ours(name):
    """A joint run starts from its separate runs."""
    start = [solve(each, nlive=100) for each in name.split("+")] if "+" in name else None
    runs = [solve(name, start=start, seed=seed) for seed in range(SEEDS)]
    calls = [run.info.settings["calls"] for run in runs]
    values = np.array([[s.log_z.value, s.mean_log_l.value, s.d.value] for s in (run.stats() for run in runs)])
    cells = (f"{x:.2f} ± {sd:.3f}" for x, sd in zip(values.mean(0), values.std(0, ddof=1), strict=True))
    return [name, "importance", float(np.median(calls)), float(max(calls)), *cells]


def nautilus(name):
    """With its networks, until it has the effective samples that give a Gaussian's d to our goal."""
    from nautilus import Sampler

    likelihood = Likelihood(*problem(name))
    prior, d, calls = likelihood.prior, len(likelihood.prior.names), 0

    def log_l(theta):
        nonlocal calls
        allowed, values = prior.allows(theta), np.full(len(theta), -np.inf)
        if allowed.any():
            values[allowed] = likelihood(theta[allowed])
        calls += allowed.sum()  # points in the cut are free, as they are for us
        return values

    sampler = Sampler(prior.transform, log_l, d, n_live=NAUTILUS_LIVE, vectorized=True, seed=0)
    sampler.run(n_eff=(2 * d * d + 12 * d) / IMPORTANCE_GOALS.d**2)
    _, log_weights, log_ls = sampler.posterior()
    (mean_log_l, dimensionality), _ = influence(np.exp(log_weights), log_ls)
    allowed = prior.allows(prior.transform(np.random.default_rng(0).random((1_000_000, d)))).mean()
    values = sampler.log_z - math.log(allowed), mean_log_l, dimensionality
    return [name, "nautilus", float(calls), "–", *(f"{x:.2f}" for x in values)]


def main(samplers=("ours", "nautilus")):
    logging.disable(logging.WARNING)
    rows = []
    if "ours" in samplers:
        names = "Gaussian 6", "Gaussian 26", "planck_2018", "planck_2018+desi_dr2", "planck_2018+des_y1"
        rows += [ours(name) for name in names]
    if "nautilus" in samplers:
        for name in ("Gaussian 6", "planck_2018"):
            rows.append(nautilus(name))
    print(
        f"Every likelihood call, over {SEEDS} seeds, with the mean and the scatter of each result. "
        "Joint runs start from their separate runs. nautilus ran once, with its networks and "
        f"{NAUTILUS_LIVE} live points, until it had enough effective samples to know d to 0.2."
    )
    print_table(["Problem", "Sampler", "Median calls", "Most calls", "log Z", "Mean log L", "d"], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ("ours", "nautilus"))
