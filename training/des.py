"""Fit the emulator of DES Y1's tables to CAMB. CAMB takes about 15 minutes."""

import itertools
from functools import partial
from types import SimpleNamespace

import numpy as np
from scipy.stats import qmc

from cosmotension.cosmology.data.des_y1 import NUISANCE, ThreeByTwo
from cosmotension.cosmology.theory.background import omega_matter
from cosmotension.cosmology.theory.des import emulator
from cosmotension.cosmology.theory.des.limber import K_MAX, ExactTables, Tables
from cosmotension.cosmology.theory.des.survey import PROBES, Z, read_survey
from cosmotension.cosmology.theory.des.windows import BIASES, Windows
from cosmotension.cosmology.theory.matter_power import Transfer
from cosmotension.cosmology.theory.sound_horizon import sound_horizon
from training.common import raw_folder, resumable, save_weights
from training.regression import leading_axes

SPECTRA = 8  # (logA, ns) for each transfer function; HMcode alone is quick
HOLD_OUT_EVERY = 10
# Every step of DES's grid while there are lenses, then ever fewer.
NODES = np.concatenate([np.arange(96), 95 + np.cumsum(np.round(np.geomspace(1, 27, 32))).astype(int)])
NODES[-1] = len(Z) - 1
FUNCTIONS = {"shear": 16, "gammat": 16, "wtheta": 16}
COMPONENTS = {"geometry": 6, "shear": 24, "gammat": 24, "wtheta": 32}
SPAN = 95
DEGREE, RIDGE = 5, 1e-5
PEAK_DEGREE, PEAK_RIDGE = 1, 1e-4


def backgrounds(count, omegam, H0, baryons, seed):
    """Rows of (ombh2, omch2, H0), even in ln Ω_m, H0 and the baryon fraction between their limits."""
    low, high = np.transpose([np.log(omegam), H0, baryons])
    log_omegam, H0, baryons = qmc.scale(qmc.Sobol(3, rng=seed).random(2048), low, high).T
    matter = np.exp(log_omegam) * (H0 / 100) ** 2
    rows = np.column_stack([matter * baryons, matter * (1 - baryons), H0])
    return rows[(rows[:, 0] > 0.0045) & (rows[:, 0] < 0.104)][:count]


def design():
    """The whole domain, then the part that DES favours. The last column seeds the primordial spectra."""
    rows = np.vstack(
        [
            backgrounds(320, (0.14, 0.52), (35, 102), (0, 0.55), seed=1),
            backgrounds(96, (0.17, 0.38), (58, 102), (0.07, 0.37), seed=3),
        ]
    )
    return np.column_stack([rows, np.arange(len(rows))])


def run_camb(exact, row):
    """For each spectrum: logA, ns, σ8, and the tables at the nodes."""
    transfer = Transfer(dict(zip(("ombh2", "omch2", "H0"), row[:3], strict=True)), k_max=K_MAX)
    u = qmc.Sobol(2, rng=int(row[3])).random(SPECTRA)
    tilts = np.linspace(0.75, 1.25, 5)
    S8 = [transfer.growth(3, ns)[0, 0] * np.sqrt(transfer.results.Params.omegam / 0.3) for ns in tilts]
    results = []
    for wanted, ns in qmc.scale(u, [0.6, 0.79], [1, 1.21]):
        logA = 3 + 2 * np.log(wanted / np.interp(ns, tilts, S8))
        columns = exact.project(transfer, logA, ns, Z[NODES])
        results.append([logA, ns, transfer.growth(logA, ns)[0, 0], *columns.ravel()])
    return results


def plausible_nuisance(sigma8, rng):
    """Draws from the prior, but with biases and alignments that fit the data roughly."""
    n = len(sigma8)
    p = dict(NUISANCE.columns(NUISANCE.transform(rng.random((n, len(NUISANCE.names))))))
    for name, bias in zip(BIASES, [1.45, 1.65, 1.65, 2.0, 2.1], strict=True):
        p[name] = bias * 0.82 / sigma8 * rng.normal(1, 0.02, n)
    return p | {"DES_AIA": rng.normal(0.5, 0.3, n), "DES_alphaIA": rng.uniform(-5, 3, n)}


def powers_up_to(degree, size):
    return np.array([row for row in itertools.product(range(degree + 1), repeat=size) if sum(row) <= degree])


def regression(place, weight):
    """The terms' powers, and the matrix that takes training values to their coefficients."""
    smooth, slow = powers_up_to(DEGREE, 5), powers_up_to(PEAK_DEGREE, 5)
    bumps = np.eye(len(emulator.PEAKS), dtype=int)
    powers = np.array([[*a, *0 * bumps[0]] for a in smooth] + [[*a, *b] for b in bumps for a in slow])
    ridge = np.where(powers[:, 5:].any(axis=1), PEAK_RIDGE * 4.0 ** powers[:, :5].sum(axis=1), RIDGE)
    terms = emulator.terms(place, powers) * weight[:, None]
    return powers, np.linalg.solve(terms.T @ terms + np.diag(ridge), terms.T * weight)


def importances(survey, p, tables):
    """For each probe: its name, its pairs' windows, its data's precisions, and each redshift's importance."""
    # With unit kernels, the correlations are the products of the windows themselves.
    windows, some = Windows(survey, on_nodes(survey)), slice(None, None, 16)
    unit = np.tile(np.eye(len(NODES)), (len(p["H0"][some]), 1, 1))
    products = windows.correlations(
        {name: p[name][some] for name in p}, Tables(tables.geometry[some].copy(), (unit,) * 3)
    ).reshape(len(unit), -1, len(NODES))
    precision = np.zeros(survey.size)
    precision[survey.selection] = np.diag(np.linalg.inv(survey.covariance))
    for (name, probe), kernel in zip(PROBES.items(), tables.kernels, strict=True):
        pairs, scales = len(probe.pairs), kernel.shape[2]
        own, products = products[:, :pairs], products[:, pairs:]
        errors, precision = precision[: pairs * scales].reshape(pairs, scales), precision[pairs * scales :]
        in_z = np.sqrt((np.mean(own**2, axis=0).T @ errors).sum(axis=1))
        yield name, own, errors, in_z + 1e-3 * in_z.max()


def fit(survey, p, sigma8, tables, weight):
    """The emulator's weights. Each compression keeps what moves the data most, in units of their errors."""
    weights = {"nodes": NODES, "guide_powers": powers_up_to(3, 4)}
    omegam = omega_matter(p)
    amplitude = np.log(sigma8 * np.sqrt(omegam / 0.3)) - p["logA"] / 2
    peak = np.log(sound_horizon(p) * p["H0"] / 100 * omegam**0.13)
    guide_terms = emulator.guide_terms(emulator.shape(p)[1], weights["guide_powers"])
    weights["guides"] = np.linalg.lstsq(guide_terms, np.column_stack([amplitude, peak]))[0]
    place = emulator.locate(p, weights)
    weight = weight * (place.excess == 0)
    weights["powers"], solve = regression(place, weight)

    targets = {"geometry": (tables.geometry, 1 / tables.geometry.mean(axis=0))}
    for (name, own, errors, in_z), kernel in zip(importances(survey, p, tables), tables.kernels, strict=True):
        kernel = kernel / place.variance[:, None, None]
        in_scale = np.sqrt((np.mean(own**2, axis=0).T @ errors).sum(axis=0))
        rows = (kernel * in_z[:, None] * in_scale * weight[:, None, None]).transpose(0, 2, 1)
        axes = leading_axes(rows.reshape(-1, len(NODES)), FUNCTIONS[name])
        basis = (axes / in_z * in_z.max()).T
        weights[f"{name}_basis"] = basis.astype(np.float32)
        matters = np.mean((own @ basis) ** 2, axis=0).T @ errors
        targets[name] = (axes * in_z / in_z.max()) @ kernel, np.sqrt(matters)

    coefficients = []
    for name, (values, scale) in targets.items():
        rows = (values * scale).reshape(len(values), -1)
        axes = leading_axes(rows * weight[:, None], COMPONENTS[name])
        weights[f"{name}_components"] = (axes.reshape(-1, *scale.shape) / scale).astype(np.float32)
        amounts = rows @ axes.T
        coefficients.append(solve @ (amounts - amounts.mean(axis=0)))
        coefficients[-1][0] += amounts.mean(axis=0)
    weights["coefficients"] = np.hstack(coefficients).astype(np.float32)
    return weights


def prediction_span(survey, windows, p, tables, weight, rng):
    """Directions that hold the predictions: at plausible nuisance parameters, and over their whole prior."""
    limits = np.array([each.ppf(np.array([0.0, 1.0])) for each in NUISANCE.distributions.values()])
    anywhere = dict(zip(NUISANCE.names, rng.uniform(*limits.T, (len(weight), len(limits))).T, strict=True))
    factor = np.linalg.cholesky(survey.covariance)
    rows = [
        windows.correlations(q, tables)[:, survey.selection] * (share * weight)[:, None]
        for q, share in [(p, 1), (anywhere, 0.1)]
    ]
    span = np.zeros((survey.size, SPAN))
    span[survey.selection] = factor @ leading_axes(np.linalg.solve(factor, np.vstack(rows).T).T, SPAN).T
    return span


def on_nodes(survey):
    return SimpleNamespace(nodes=NODES, bases=(np.eye(len(NODES)),) * 3, span=np.eye(survey.size))


def main():
    survey, rows, rng = read_survey(), design(), np.random.default_rng(0)
    exact = ExactTables(survey)
    results = np.vstack(resumable(raw_folder(__doc__) / "des", partial(run_camb, exact), rows))
    columns = np.column_stack([np.repeat(rows[:, :3], SPECTRA, axis=0), results[:, :2]]).T
    sigma8, tables = results[:, 2], exact.tables(results[:, 3:].reshape(len(results), len(NODES), -1))
    p = dict(zip(("ombh2", "omch2", "H0", "logA", "ns"), columns, strict=True))
    p |= plausible_nuisance(sigma8, rng)

    windows = Windows(survey, on_nodes(survey))
    residuals = windows.correlations(p, tables)[:, survey.selection] - survey.values
    chi_squared = np.sum(residuals * np.linalg.solve(survey.covariance, residuals.T).T, axis=1)
    held_out = np.arange(len(results)) // SPECTRA % HOLD_OUT_EVERY == 0
    weight = ~held_out / (1 + (chi_squared - chi_squared.min()) / 50)

    weights = fit(survey, p, sigma8, tables, weight)
    weights["span"] = prediction_span(survey, windows, p, tables, weight, rng)
    theory = emulator.EmulatedTables(weights)
    errors = -2 * ThreeByTwo(survey, theory)(p) - chi_squared
    tested = held_out & (theory.excess(p) == 0)
    near = tested & (chi_squared < chi_squared.min() + 100)
    error = np.sqrt(np.mean(errors[near] ** 2))
    print(f"error in χ² on {near.sum()} held-out points within 100 of the best: {error:.3f} rms")
    print(f"largest relative error on all {tested.sum()}: {np.abs(errors / chi_squared)[tested].max():.1e}")
    save_weights(
        "des_y1", low=emulator.DOMAIN.low, high=emulator.DOMAIN.high, held_out_error=error, **weights
    )


if __name__ == "__main__":
    main()
