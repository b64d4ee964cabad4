"""Bias, coverage and false alarms of the cluster analysis on mocks. It resumes where it stopped."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from astropy.coordinates import SkyCoord
from scipy.special import softmax

import cosmotension as ct
from benchmarks.common import print_table
from cosmotension.clusters.selection import select_galaxies
from cosmotension.lensing import BetaPopulation, Cluster, mock_catalogue, read_catalogue

MOCKS, DILUTED, GALAXIES = 200, 12, 4000
STRONG = 2000  # the first seed of the mocks with a strong signal, which are fitted without splits
REPLACED = "replaced"
MEMBERS = {1.0: "added, 1 a source", 4.0: "added, 4 a source", REPLACED: "80% of the core"}


def setting(seed, members):
    """The cluster, its true log10 mass and concentration, its mock's options, and the generator."""
    rng = np.random.default_rng([seed, 1])
    strong = seed >= STRONG
    truth = rng.uniform(15.1, 15.4) if strong else rng.uniform(14.9, 15.2)
    concentration = 4 * np.exp(0.25 * rng.standard_normal())
    cluster = Cluster(rng.uniform(0, 360), rng.uniform(-80, 80), 0.3)
    convention = "chi" if seed % 2 or members else "epsilon"
    options = {
        "galaxies": GALAXIES * (2 if members or (strong and convention == "epsilon") else 1),
        "members": 0.0 if members == REPLACED else members,
        "convention": convention,
        "handedness": rng.choice(["west", "east"]),
        "seed": seed,
    }
    return cluster, truth, concentration, options, rng


def analyse(seed, members):
    cluster, truth, concentration, options, rng = setting(seed, members)
    convention = options["convention"]
    table = mock_catalogue(cluster, truth, concentration, **options)
    if members == REPLACED:
        centre = SkyCoord(cluster.ra, cluster.dec, unit="deg")
        radius = SkyCoord(table["ra"], table["dec"], unit="deg").separation(centre).arcmin
        rows = (radius * cluster.mpc_per_arcmin < 0.6) & (rng.random(len(table)) < 0.8)
        table[rows] = mock_catalogue(cluster, 8, concentration, **options)[rows]
    fit = ct.fit_cluster(
        read_catalogue(table, convention=convention),
        cluster,
        seed=seed,
        checks=seed < STRONG,
        line_of_sight=False,
    )
    low, high = fit.log10_mass.interval
    return {
        "seed": seed,
        "members": members,
        "convention": convention,
        "error": np.log(10) * (fit.log10_mass.mean - truth),
        "covered": low <= truth <= high,
        "alarms": {check.split: check.p.value <= 0.05 for check in fit.checks}
        | {
            "cross shear": fit.cross_shear.p <= 0.05,
            "source density": any(warning.code == "cluster-members" for warning in fit.warnings),
            "low concentration": any(warning.code == "low-concentration" for warning in fit.warnings),
        },
    }


def results(cache):
    done = [json.loads(line) for line in cache.read_text().splitlines()] if cache.exists() else []
    jobs = [(seed, members) for members in MEMBERS for seed in range(MOCKS, MOCKS + DILUTED)]
    for job in [(seed, 0.0) for first in (0, STRONG) for seed in range(first, first + MOCKS)] + jobs:
        if job not in {(each["seed"], each["members"]) for each in done}:
            done.append(analyse(*job))
            with cache.open("a") as file:
                print(json.dumps(done[-1]), file=file)
    return done


def control(seed):
    """The error in ln M of a fit that is right by construction, with the same prior and the same noise.

    Its data are its own model's binned shear plus the mock's shapes before lensing, and it is a grid.
    """
    cluster, truth, concentration, options, _ = setting(seed, 0.0)
    unlensed = read_catalogue(mock_catalogue(cluster, 5, concentration, **options))
    sources = select_galaxies(unlensed, cluster, population=BetaPopulation(1.55, 1.55))
    sources = sources.with_handedness(options["handedness"])
    (shear, precision), beta = sources.linear_shears(), sources.beta
    edges = np.geomspace(*sources.radii, 31)
    bins = np.searchsorted(edges[1:-1], sources.radius)
    weight = np.bincount(bins, precision * beta**2)
    noise = np.bincount(bins, precision * beta * shear.real) / weight

    def model(log10_mass, c):
        kappa, gamma = cluster.kappa_gamma(np.sqrt(edges[1:] * edges[:-1]), log10_mass, c)
        return gamma / (1 - beta.mean() * kappa)

    mass, c = (x.reshape(-1, 1) for x in np.meshgrid(np.linspace(13, 16, 150), np.geomspace(1, 20, 81)[1::2]))
    posterior = softmax(-((model(truth, concentration) + noise - model(mass, c)) ** 2) @ weight / 2)
    return np.log(10) * (posterior @ mass[:, 0] - truth)


def share(values):
    return f"{np.mean(values):.1%}"


def bias(mocks, key="error"):
    errors = 100 * np.array([each[key] for each in mocks])
    return f"{errors.mean():+.1f} ± {errors.std(ddof=1) / np.sqrt(len(errors)):.1f}%"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="keep each mock's result in this file")
    kept = parser.parse_args().cache
    done = results(cache := kept or Path(tempfile.gettempdir()) / "cluster_mocks.jsonl")
    if not kept:
        cache.unlink()  # so that the next run measures the code as it is then
    strong = [each for each in done if each["seed"] >= STRONG]
    done = [each for each in done if each["seed"] < STRONG]
    clean = [each for each in done if not each["members"]]
    print(
        "Each mock has Beta(1.55, 1.55) shapes, noise from 0.05 to 0.3 and photo-z errors of 0.05 (1 + z), "
        "behind an NFW halo at z = 0.3 with a concentration near 4. Weak signals have log10 M200c from 14.9 "
        f"to 15.2 and {GALAXIES:,} galaxies; strong ones have 15.1 to 15.4, and twice the galaxies in ε. "
        "The analysis fits the population and chooses the handedness. Bias and scatter are those of the "
        "posterior mean of ln M. The control fits its own model plus the same galaxies' unlensed shapes, "
        "under the same prior: subtracting it removes the prior's pull and the luck of these mocks, and "
        "leaves the likelihood's own bias."
    )
    for each in strong + clean:
        each["excess"] = each["error"] - control(each["seed"])
    rows = []
    for signal, found in (("strong", strong), ("weak", clean)):
        for name in ("both", "epsilon", "chi"):
            mocks = [each for each in found if name in ("both", each["convention"])]
            scatter = f"{np.std([each['error'] for each in mocks], ddof=1):.0%}"
            covered = share([each["covered"] for each in mocks])
            rows.append([signal, name, len(mocks), scatter, bias(mocks), bias(mocks, "excess"), covered])
    header = ["Signal", "Convention", "Mocks", "Scatter", "Bias", "Less the control's", "68% intervals cover"]
    print_table(header, rows)
    print(
        "The share of weak mocks on which each test raises an alarm (p ≤ 0.05, or a warning). "
        f"Diluted mocks are in χ with {2 * GALAXIES:,} galaxies. Members are added with that central "
        "density and a Gaussian profile of 0.7 Mpc, or replace sources inside 0.6 Mpc and leave the "
        "counts alone."
    )
    tests, rows = list(clean[0]["alarms"]), []
    for members in (0.0, *MEMBERS):
        mocks = [each for each in done if each["members"] == members]
        alarms = (share([each["alarms"][test] for each in mocks]) for test in tests)
        rows.append([MEMBERS.get(members, "none"), len(mocks), bias(mocks), *alarms])
    print_table(["Members", "Mocks", "Bias", *tests], rows)


if __name__ == "__main__":
    main()
