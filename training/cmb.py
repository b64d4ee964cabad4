"""Fit the lensed CMB spectra to CAMB, as A_s exp(−2τ) times a polynomial in the six parameters."""

import itertools

import numpy as np
from scipy.stats import qmc

from cosmotension.cosmology.theory.camb_cmb import STANDARD, exact_spectra
from cosmotension.cosmology.theory.cmb_spectra import DOMAIN, polynomial_terms
from cosmotension.cosmology.theory.emulator import Box
from training.common import raw_folder, resumable, save_weights

POINTS = 256
# A monomial is kept if its powers cost 3 at most. Low-ℓ EE needs high powers of tau, and logA few.
COSTS = (1, 1, 1, 0.5, 1.5, 1)
# Half of the points go where Planck's posteriors are, alone or pulled by other data.
CORE = Box(
    DOMAIN.names,
    np.array([0.0215, 0.111, 1.0393, 0.025, 2.97, 0.945]),
    np.array([0.0232, 0.127, 1.0427, 0.135, 3.20, 0.990]),
)


def design():
    boxes = [
        box.low + (box.high - box.low) * qmc.Sobol(6, rng=seed).random(POINTS // 2)
        for seed, box in enumerate((DOMAIN, CORE))
    ]
    return np.stack(boxes, axis=1).reshape(-1, 6)


def spectra(row):
    return exact_spectra(dict(zip(DOMAIN.names, row[:, None], strict=True)))[0]


def main():
    points = design()
    truth = resumable(raw_folder(__doc__) / "cmb", spectra, points)
    powers = np.array([each for each in itertools.product(range(7), repeat=6) if np.dot(each, COSTS) <= 3])
    terms = polynomial_terms(points, powers)
    weights = np.tile([1, 4], POINTS // 2)[:, None] / terms[:, :1]
    solver = np.linalg.pinv(terms * weights)
    coefficients = (solver @ (truth * weights)).astype(np.float32)

    # In a linear fit, leaving a point out scales its residual by 1 / (1 − its leverage).
    leverage = np.einsum("ij,ji->i", terms * weights, solver)
    left_out = ((terms @ coefficients - truth) / (1 - leverage[:, None])).reshape(POINTS, 3, -1)
    tt, _, ee = truth.reshape(POINTS, 3, -1).transpose(1, 0, 2)
    relative = left_out / np.stack([tt, np.sqrt(tt * ee), ee], axis=1)
    error = np.sqrt(np.mean(relative[:, :, STANDARD.ells >= 30] ** 2, axis=(0, 2)))
    print(f"{len(powers)} terms; rms relative error of TT, TE, EE at ℓ ≥ 30, leaving one out: {error}")
    save_weights(
        "cmb",
        powers=powers,
        coefficients=coefficients,
        low=DOMAIN.low,
        high=DOMAIN.high,
        held_out_error=error,
    )


if __name__ == "__main__":
    main()
