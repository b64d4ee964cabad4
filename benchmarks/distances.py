"""The distance likelihoods' cost beside Cobaya, and the background's accuracy against CAMB."""

import logging
from functools import partial

import camb
import numpy as np
from cobaya.model import get_model

import cosmotension as ct
from benchmarks.common import cpu_seconds, print_table
from cosmotension.cosmology.models import ADDED_RANGES, LCDM_RANGES
from cosmotension.cosmology.theory import background
from cosmotension.cosmology.theory.camb_settings import SETTINGS, camb_params, each_point
from cosmotension.cosmology.theory.emulated import EmulatedTheory
from cosmotension.cosmology.theory.exact import CambTheory

BATCH, ACCURACY_POINTS = 1000, 400
LCDM = {"ombh2": (0.0222, 0.0005), "omch2": (0.12, 0.003), "H0": (67, 1)}
W0WA = LCDM | {"w": (-0.75, 0.06), "wa": (-0.8, 0.2)}
# The number of redshifts at which Cobaya's likelihood asks for a distance, and whether it asks for r_d.
DATASETS = {
    "desi_dr2": (7, True),
    "sdss_dr16": (8, True),
    "union3": (22, False),
    "pantheon_plus": (1590, False),
    "pantheon_plus_shoes": (1657, False),
    "des_dovekie": (1820, False),
}


def points(spread, size):
    rng = np.random.default_rng(0)
    return {name: rng.normal(mean, sd, size) for name, (mean, sd) in spread.items()}


def cobaya_seconds(redshifts, needs_horizon):
    """Per point, with a likelihood that asks for the theory and costs nothing."""
    model = get_model(
        {
            "theory": {"camb": {"extra_args": SETTINGS, "path": "global"}},
            "likelihood": {"one": None},
            "params": {name: {"prior": [-5, 100]} for name in W0WA} | {"As": 2.1e-9},
            "debug": logging.ERROR,
        }
    )
    distances = {"angular_diameter_distance": {"z": np.geomspace(0.01, 2.3, redshifts)}}
    model.add_requirements(distances | ({"rdrag": None} if needs_horizon else {}))
    p = points(W0WA, 10)
    fresh = (dict(zip(p, row, strict=True)) for row in zip(*p.values(), strict=True))
    return cpu_seconds(lambda: model.loglike(next(fresh), return_derived=False), 10)


def speed():
    rows = []
    for name, needs in DATASETS.items():
        ct.load_dataset(name)
        loading, dataset = cpu_seconds(partial(ct.load_dataset, name)), ct.load_dataset(name)
        lcdm, w0wa = (
            cpu_seconds(partial(dataset.log_likelihood, points(spread, BATCH)), 30) / BATCH
            for spread in (LCDM, W0WA)
        )
        theirs = cobaya_seconds(*needs)
        rows.append((f"`{name}`", 1e3 * loading, 1e6 * lcdm, 1e6 * w0wa, 1e6 * theirs, theirs / w0wa))
    print(
        f"CPU time per point on one core, in batches of {BATCH:,}, with H0 sampled. Cobaya is timed "
        "in `w0wa` on the theory alone; our times include the likelihood."
    )
    print_table(["Dataset", "Loading again (ms)", "`lcdm` (µs)", "`w0wa` (µs)", "Cobaya (µs)", "Ratio"], rows)


def camb_theta(point):
    return 100 * camb.get_background(camb_params(point), no_thermo=True).cosmomc_theta()


def accuracy():
    rng, z, rows = np.random.default_rng(1), (0.01, 0.3, 0.7, 1.3, 2.33, 5.0), []
    added = {f"`{name}`": ADDED_RANGES[name] for name in ("lcdm", "w0wa", "curved", "mnu", "neff")}
    added["All at once"] = {name: limits for each in added.values() for name, limits in each.items()}
    for label, ranges in added.items():
        prior = ct.Prior({name: ct.Uniform(*(LCDM_RANGES | ranges)[name]) for name in (*LCDM, *ranges)})
        p = dict(prior.columns(prior.transform(rng.random((ACCURACY_POINTS, len(prior.names))))))
        allowed = background.has_big_bang(p) & (p.get("w", -1) + p.get("wa", 0) < 0)
        p = {name: values[allowed] for name, values in p.items()}
        ours, theirs = ([*x.expansion(p, z), x.sound_horizon(p)] for x in (EmulatedTheory(), CambTheory()))
        pairs = [
            *zip(ours, theirs, strict=True),
            (background.theta_mc(p), each_point(camb_theta, p, 1)[:, 0]),
        ]
        rows.append((label, *(f"{np.nanmax(np.abs(a / b - 1)):.0e}" for a, b in pairs)))
    print(f"Largest relative error against CAMB in {ACCURACY_POINTS} standard prior draws, to z = 5.")
    print_table(["Model", "D_M", "H", "r_d", "θ_MC"], rows)


if __name__ == "__main__":
    speed()
    accuracy()
