"""Fit ln σ8 and ln fσ8 to CAMB, as polynomials. CAMB takes about 4 minutes."""

import itertools

import numpy as np
from scipy.stats import qmc

from cosmotension.cosmology.growth import DOMAIN, K_MAX, terms
from cosmotension.cosmology.matter_power import Transfer
from training.common import raw_folder, resumable, save_weights
from training.des import design as des_design

POINTS, PLAUSIBLE, HELD_OUT = 256, 160, 32
TILTS = np.linspace(DOMAIN.low[3], DOMAIN.high[3], 5)
LOG_A = 3.0
DEGREE, TILT_DEGREE, RIDGE = 8, 3, 1e-8


def design():
    """Rows of (ombh2, omch2, H0), even in the logarithms but denser at the edges, where a polynomial strays."""
    u = qmc.Sobol(3, rng=2).random(1024)[:POINTS]
    u = (u + np.sin(np.pi * u / 2) ** 2) / 2
    offset = np.array([0, 0.005, 0])
    low, high = np.log([0.0048, 0.0059, 19.5]), np.log([0.104, 1.02, 103])
    return np.exp(low + u * (high - low)) - offset


def run_camb(row):
    transfer = Transfer(*row, k_max=K_MAX)
    return [transfer.growth(LOG_A, ns) for ns in TILTS]


def main():
    folder = raw_folder(__doc__)
    # The whole prior, then more where galaxy surveys put their posteriors.
    parts = {"growth": design(), "growth_plausible": des_design()[:PLAUSIBLE, :3]}
    rows = np.vstack(list(parts.values()))
    results = np.concatenate([resumable(folder / name, run_camb, part) for name, part in parts.items()])
    target = np.log(np.vstack(results)) - LOG_A / 2
    x = np.column_stack([np.repeat(rows, len(TILTS), axis=0), np.tile(TILTS, len(rows))])
    # The tilt is nearly linear in the logarithm, so its powers count for more.
    every = itertools.product(*3 * [range(DEGREE + 1)], range(TILT_DEGREE + 1))
    powers = np.array([row for row in every if sum(row) + row[3] <= DEGREE])
    values, split = terms(x, powers), HELD_OUT * len(TILTS)
    normal = values[split:].T @ values[split:] + RIDGE * np.eye(len(powers))
    coefficients = np.linalg.solve(normal, values[split:].T @ target[split:])
    errors = (values @ coefficients - target)[:split]
    error = np.sqrt(np.mean(errors**2))
    print(
        f"relative error on {HELD_OUT} held-out points: {error:.1e} rms, {np.abs(errors).max():.1e} at most"
    )
    save_weights(
        "growth",
        powers=powers,
        coefficients=coefficients,
        low=DOMAIN.low,
        high=DOMAIN.high,
        held_out_error=error,
    )


if __name__ == "__main__":
    main()
