"""Fit the corrections that take the CMB's emulator beyond ΛCDM. CAMB takes about 14 minutes."""

from functools import partial

import numpy as np

from cosmotension.cosmology.theory.camb_cmb import STANDARD, end_to_end, solve
from cosmotension.cosmology.theory.cmb_spectra import extended
from cosmotension.cosmology.theory.emulator import load_weights
from training.cmb_design import design
from training.common import as_columns, raw_folder, save_weights, solved
from training.regression import fit_polynomial

POINTS = {"mnu": 130, "nnu": 88, "w": 175, "omk": 136, "Alens": 36}
TERMS = {"mnu": 60, "nnu": 44, "w": 60, "omk": 60, "Alens": 32}
AMPLITUDES = (0.6, 0.85, 1.2, 1.45, 1.8)  # of lensing, which cost no new solution
COMPONENTS = 48
MARGIN = 1.3  # the design is Gaussian, and the domain is a box


def run_camb(accuracy, point):
    results = solve(point, accuracy)
    potential = results.get_lens_potential_cls()[:, 0]
    arrays = {"lensed": results.get_lensed_scalar_cls(accuracy.lmax, CMB_unit="muK"), "potential": potential}
    if "Alens" in point:
        relens = partial(results.get_lensed_cls_with_spectrum, lmax=accuracy.lmax, CMB_unit="muK")
        arrays["relensed"] = np.array([relens(amplitude * potential) for amplitude in AMPLITUDES])
    return arrays


def examples(folder, extension, accuracy, count):
    """The points as a batch, and CAMB's spectra."""
    points, spectra = [], []
    for point, arrays in solved(folder, partial(run_camb, accuracy), design(extension), count):
        if extension == "Alens":
            points += [point | {"Alens": amplitude} for amplitude in AMPLITUDES]
            spectra += list(arrays["relensed"])
        else:
            points.append(point)
            spectra.append(arrays["lensed"])
    return as_columns(points), np.array([end_to_end(each) for each in spectra])


def errors_of(spectra):
    """Roughly the error with which each multipole is measured: cosmic variance and noise, on half the sky."""
    tt, _, ee = spectra.reshape(3, -1)
    ell = 2 + np.arange(len(tt))
    tt = tt + 250 * (ell / 2200) ** 4
    ee = ee + 0.03 + 15 * (ell / 1500) ** 2
    return (np.array([tt, np.sqrt(tt * ee / 2), ee]) / np.sqrt(ell / 2)).ravel()


def main():
    folder, lcdm_basis = raw_folder(__doc__), load_weights("cmb")["coefficients"].astype(float)
    errors = errors_of(lcdm_basis[0])
    coordinates, corrections, weights = {}, {}, {}
    for extension, count in POINTS.items():
        p, spectra = examples(folder / f"cmb_{extension}", extension, STANDARD, count)
        lcdm, coordinates[extension] = extended(extension, p)
        corrections[extension] = (spectra - lcdm @ lcdm_basis) / lcdm[:, :1] / errors
        # A point far from ΛCDM is far from the data, and so needs less care.
        distance = np.linalg.norm(corrections[extension], axis=1)
        weights[extension] = 1 / np.hypot(1, distance / (2 * np.median(distance)))

    rows = np.vstack([corrections[name] * weights[name][:, None] for name in POINTS])
    axes = np.linalg.svd(rows, full_matrices=False).Vh[:COMPONENTS]
    sizes = np.abs(rows @ axes.T).max(axis=0)  # amplitudes are of order 1, like ΛCDM's
    arrays = {"components": (axes * sizes[:, None] * errors).astype(np.float32)}
    held_out = []
    for extension, x in coordinates.items():
        amounts = corrections[extension] @ axes.T / sizes
        polynomial, left_out = fit_polynomial(
            x, amounts, weights[extension], TERMS[extension], metric=np.diag(sizes), margin=MARGIN
        )
        arrays |= polynomial.arrays(extension)
        held_out.append(np.median(np.linalg.norm(left_out * sizes, axis=1)))
        print(f"{extension}: {len(polynomial.powers)} terms; median leave-one-out error {held_out[-1]:.3f}σ")
    save_weights("cmb_extended", held_out_error=held_out, **arrays)


if __name__ == "__main__":
    main()
