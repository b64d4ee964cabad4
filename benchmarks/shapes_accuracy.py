"""The exact shape marginal against a plain two-dimensional quadrature, on random cases."""

import numpy as np

from benchmarks.common import print_table
from cosmotension.lensing import log_marginal
from tests.lensing.shape_oracle import REGIMES, quadrature, random_case

CASES = 5000
MEANINGS = {
    "typical": "shear to 0.3, noise 0.03 to 0.4, broad populations",
    "strong": "shear 0.3 to 0.95",
    "critical": "shear between 1e-6 and 0.1 from 1",
    "beyond": "shear 1.05 to 30",
    "narrow": "σ from 0.01 to 0.05, or α or β over 50",
    "outside": "ellipticity 1 to 2",
    "unrelated": "ellipticity unrelated to the shear",
    "aligned": "ellipticity along the shear, or beside the image of z = 0",
}


def main():
    print(
        f"`exact` against adaptive two-dimensional quadrature of the definition, on {CASES:,} random cases "
        "in both conventions. Unless the row says otherwise, noise is from 0.005 to 1, σ from 0.01 to 1, "
        "α and β from 1 to 100, and the shear up to 1.3."
    )
    rng, rows = np.random.default_rng(2019), []
    for regime in REGIMES:
        cases = [random_case(rng, regime) for _ in range(CASES // len(REGIMES))]
        expected = np.array([quadrature(case) for case in cases])
        errors = abs([log_marginal(*case[:4], convention=case.convention) for case in cases] - expected)
        rows.append([MEANINGS[regime], expected.min(), f"{np.median(errors):.0e}", f"{errors.max():.0e}"])
    print_table(["Regime", "Lowest log P", "Median error in log P", "Largest"], rows)


if __name__ == "__main__":
    main()
