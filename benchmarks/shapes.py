"""Speed of the shape marginal, against NumCosmo's timings scaled to this processor."""

from functools import partial

import numpy as np

from benchmarks.common import cpu_seconds, print_table
from benchmarks.xeon import XEON_STEP, step_seconds
from cosmotension.lensing import BetaPopulation, GaussianPopulation, apply_shear, log_marginal
from tests.lensing.shape_oracle import REGIMES, random_case

GAUSSIAN, BETA = GaussianPopulation(0.27), BetaPopulation(1.55, 1.55)
ROWS = [  # ours, then NumCosmo's nearest method and its microseconds on the Xeon
    ("exact", "epsilon", GAUSSIAN, "FixedQuad", 15),
    ("exact", "chi", GAUSSIAN, "FixedQuad", 15),
    ("exact", "epsilon", BETA, "FixedQuad", 27),
    ("exact", "chi", BETA, "FixedQuad", 27),
    ("laplace", "epsilon", GAUSSIAN, "Laplace", 1.5),
    ("laplace", "chi", GAUSSIAN, "Laplace", 7.9),
    ("laplace", "epsilon", BETA, "Laplace", 1.5),
    ("laplace", "chi", BETA, "Laplace", 7.9),
    ("var_add", "epsilon", GAUSSIAN, "VarAdd", 0.028),
]


def microseconds(method, convention, population, shears):
    rng, count = np.random.default_rng(0), 10_000 if method == "exact" else 100_000
    g = rng.uniform(*shears, count) * np.exp(2j * np.pi * rng.random(count))
    noise = np.exp(rng.uniform(np.log(0.03), np.log(0.4), count))
    e = apply_shear(population.sample(count, rng), g, convention=convention)
    e += noise * (rng.normal(size=count) + 1j * rng.normal(size=count))
    call = partial(log_marginal, e, g, noise, population, convention=convention, method=method, workers=1)
    return 1e6 * cpu_seconds(call, 5) / count


def single_calls(method):
    rng, times = np.random.default_rng(0), {}
    for regime in REGIMES:
        cases = [random_case(rng, regime) for _ in range(250)]
        calls = [partial(log_marginal, *c[:4], convention=c.convention, method=method) for c in cases]
        times[regime] = [1e6 * cpu_seconds(call, 5) for call in calls]
    return f"`{method}`", float(np.median(times["typical"])), max(map(max, times.values()))


def main():
    scale = step_seconds() / XEON_STEP
    print(
        "Microseconds a galaxy on one thread, for mock galaxies with noise from 0.03 to 0.4, and a "
        "Gaussian(0.27) or Beta(1.55, 1.55) population. NumCosmo is not run here: its figures are those of "
        f"version 0.27 on a 2.8 GHz Xeon, times {scale:.2f}, the ratio of this processor's time to the "
        "Xeon's for a chain of `x = exp(-x)`. Its FixedQuad is a fixed rule, with no control of the error."
    )
    rows = []
    for method, convention, population, peer, baseline in ROWS:
        ours = [microseconds(method, convention, population, g) for g in ((0, 0.3), (0.3, 0.9), (0.9, 1.1))]
        labels = f"`{method}`", f"`{convention}`", type(population).__name__.removesuffix("Population")
        rows.append([*labels, *ours, f"{baseline * scale:.3g} ({peer})", baseline * scale / ours[0]])
    shears = ["Shear to 0.3", "0.3 to 0.9", "0.9 to 1.1"]
    print_table(["Method", "Convention", "Population", *shears, "NumCosmo", "Times faster, to 0.3"], rows)
    print("Microseconds for a whole call on one galaxy, over 2,000 cases from the regimes under Accuracy.")
    print_table(["Method", "Typical (median)", "Slowest"], map(single_calls, ["exact", "laplace"]))


if __name__ == "__main__":
    main()
