"""How often consistent data are called a tension, by Eq. 27 and by each calibration.

Each dataset is drawn from the prior, and its runs are exact samples on a grid. Give a file's name as an
argument to make the benchmark resumable.
"""

from functools import partial

import numpy as np
from scipy.special import ndtri

import cosmotension as ct
from benchmarks.common import Journal, print_table
from tests.tension.calibration.grids import Grid

DATASETS = 1000
SAMPLES = 4000
BOX = ct.Prior({"x": ct.Uniform(-3, 3), "y": ct.Uniform(-3, 3)})


def columns(*predictions):
    return lambda p: np.column_stack([predict(p["x"], p["y"]) for predict in predictions])


PROBLEMS = {
    "Weak data in a narrow prior": Grid(
        BOX, [columns(lambda x, y: x / 3, lambda x, y: y / 2), columns(lambda x, y: (x + y) / 3)], side=60
    ),
    "A banana against a spot": Grid(
        BOX,
        [columns(lambda x, y: 2 * y - x**2, lambda x, y: x / 2), columns(lambda x, y: 3 * x, lambda x, y: y)],
        side=120,
    ),
    "Two modes, and a mass near zero": Grid(
        ct.Prior({"x": ct.Uniform(-3, 3), "y": ct.Uniform(0, 3)}),
        [columns(lambda x, y: x**2 + y), columns(lambda x, y: x, lambda x, y: 2 * y)],
        side=120,
    ),
}


def trial(grid, seed):
    """p by Eq. 27, on mocks and on posteriors. A calibration that is refused gives None."""
    rng = np.random.default_rng(seed)
    vectors = grid.draw(rng.integers(len(grid.theta)), rng)
    *runs, joint = grid.runs(vectors, rng, size=SAMPLES)
    result = ct.compare(*runs, joint=joint, trust_joint=True, seed=seed)
    *chains, joint = grid.runs(vectors, rng, size=SAMPLES, simulable=False)
    on_chains = ct.compare(*chains, joint=joint, trust_joint=True, seed=seed)
    return [result.p.value, *(each.calibrated and each.calibrated.p.value for each in (result, on_chains))]


def row(name, trials):
    eq_27, mocks, posteriors = np.array(trials, dtype=float).T
    followed = [np.where(np.isnan(p), eq_27, p) for p in (mocks, posteriors)]
    rates = [f"{np.mean(p < 0.05):.1%}" for p in (eq_27, *followed)]
    refused = ", ".join(f"{np.isnan(p).mean():.1%}" for p in (mocks, posteriors))
    sigmas = -ndtri(np.array([eq_27, *followed]) / 2)
    tense = sigmas[1] > 1.5
    misses = [f"{np.sqrt(np.mean((sigmas[i] - sigmas[1])[tense] ** 2)):.2f}" for i in (0, 2)]
    return name, len(trials), *rates, refused, *misses


def main():
    journal, trials = Journal(), {name: [] for name in PROBLEMS}
    for seed in range(DATASETS):
        for name, grid in PROBLEMS.items():
            trials[name].append(journal(f"{name} {seed}", partial(trial, grid, seed)))
    header = ["Problem", "Datasets", "p < 0.05: Eq. 27", "Mocks", "Posteriors", "Refused"]
    print_table(
        [*header, "rms from the mocks' σ: Eq. 27", "Posteriors"], [row(*each) for each in trials.items()]
    )


if __name__ == "__main__":
    main()
