"""Fit ln σ8 and ln fσ8 to CAMB, as cubics in ns with interpolated coefficients. About 6 minutes."""

import numpy as np
from scipy.stats import qmc

from cosmotension.cosmology.theory.growth import DOMAIN, similarity, warp
from cosmotension.cosmology.theory.matter_power import BOSS_REDSHIFTS, GROWTH_K_MAX, Transfer
from training.common import raw_folder, resumable, save_weights
from training.des import design as des_design

POINTS, PLAUSIBLE = 320, 160
TILTS = np.linspace(DOMAIN.low[3], DOMAIN.high[3], 5)
LOG_A = 3.0
NUGGET = 1e-11


def design():
    """Rows of (ombh2, omch2, H0), even in the logarithms but denser at the edges."""
    u = qmc.Sobol(3, rng=2).random(1024)[:POINTS]
    u = (u + np.sin(np.pi * u / 2) ** 2) / 2
    offset = np.array([0, 0.005, 0])
    low, high = np.log([0.0048, 0.0059, 19.5]), np.log([0.104, 1.02, 103])
    return np.exp(low + u * (high - low)) - offset


def run_camb(row):
    transfer = Transfer(
        dict(zip(("ombh2", "omch2", "H0"), row, strict=True)),
        k_max=GROWTH_K_MAX,
        redshifts=(0, *BOSS_REDSHIFTS),
    )
    growths = [transfer.growth(LOG_A, ns) for ns in TILTS]
    return [[sigma8[0], *f_sigma8[1:]] for sigma8, f_sigma8 in growths]


def main():
    folder = raw_folder(__doc__)
    # The whole prior, then more where galaxy surveys put their posteriors.
    parts = {"growth": design(), "growth_plausible": des_design()[:PLAUSIBLE, :3]}
    rows = np.vstack(list(parts.values()))
    results = np.concatenate([resumable(folder / name, run_camb, part) for name, part in parts.items()])
    tilts = np.vander(TILTS - 1, 4, increasing=True)
    target = np.log(results) - LOG_A / 2
    cubics = (np.linalg.pinv(tilts) @ target).reshape(len(rows), -1)

    centres = warp(rows)
    kernel = similarity(centres, centres) + NUGGET * np.eye(len(rows))
    coefficients = np.linalg.solve(kernel, cubics)
    # What the others predict at each run, in closed form (Rasmussen & Williams 2006, Eq. 5.12).
    left_out = cubics - coefficients / np.diag(np.linalg.inv(kernel))[:, None]
    errors = tilts @ left_out.reshape(len(rows), 4, -1) - target
    for name, part in zip(parts, np.split(errors, [POINTS]), strict=True):
        print(
            f"{name}: leave-one-out error {np.sqrt(np.mean(part**2)):.1e} rms, {abs(part).max():.1e} at most"
        )
    save_weights(
        "growth",
        centres=centres,
        coefficients=coefficients,
        low=DOMAIN.low,
        high=DOMAIN.high,
        held_out_error=np.sqrt(np.mean(errors**2)),
    )


if __name__ == "__main__":
    main()
