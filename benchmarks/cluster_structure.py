"""Coverage and false alarms on independent mocks with line-of-sight structure. It can resume."""

import argparse
import json
from pathlib import Path

import numpy as np

import cosmotension as ct
from benchmarks.common import print_table
from cosmotension.clusters import Cluster, read_catalogue
from tests.clusters import independent

MOCKS, DENSITY = 200, 20  # galaxies per square arcminute
REDSHIFTS = (0.1, 0.3)
RAW_EVERY = 4  # one mock in so many states its noise, and so gets the marginal


def mock(redshift, seed):
    """The true log10 mass, and a catalogue."""
    rng = np.random.default_rng([seed, round(100 * redshift)])
    truth, concentration = rng.uniform(14.8, 15.2), 4 * np.exp(0.25 * rng.standard_normal())
    count = round(DENSITY * np.pi * (3 / Cluster(0, 0, redshift).mpc_per_arcmin) ** 2)
    columns, g = independent.sources(redshift, truth, concentration, count, rng, structure=True)
    noise = rng.uniform(0.05, 0.25, count)
    e = independent.lensed(independent.intrinsic_shapes(count, rng), g) + independent.gaussian(
        noise, count, rng
    )
    quality = {"weight": 1 / (0.26**2 + noise**2)} if seed % RAW_EVERY else {"noise": noise}
    return truth, read_catalogue(columns | {"e1": e.real, "e2": e.imag} | quality)


def analyse(redshift, seed):
    truth, catalogue = mock(redshift, seed)
    fit = ct.fit_cluster(catalogue, Cluster(independent.RA, independent.DEC, redshift), seed=seed)
    low, high = fit.log10_mass.interval
    tests = {check.split: check.p.value for check in fit.checks}
    tests |= {"cross shear": fit.cross_shear.p, "goodness of fit": fit.goodness_of_fit.p}
    error = np.log(10) * (fit.log10_mass.mean - truth)
    return {"redshift": redshift, "seed": seed, "error": error, "covered": low <= truth <= high, "p": tests}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="keep each mock's result in this file")
    parser.add_argument("--mocks", type=int, default=MOCKS, help="at each redshift")
    options = parser.parse_args()
    cache = options.cache
    done = [json.loads(line) for line in cache.read_text().splitlines()] if cache and cache.exists() else []
    jobs = [(redshift, seed) for seed in range(options.mocks) for redshift in REDSHIFTS]
    for job in jobs[len(done) :]:
        done.append(analyse(*job))
        if cache:
            with cache.open("a") as file:
                print(json.dumps(done[-1]), file=file)
    print(
        f"Each mock has {DENSITY} galaxies per square arcminute behind an NFW halo from colossus, with log10 "
        "M200c from 14.8 to 15.2 and c near 4, and ten Gaussian lens planes from CAMB's power spectrum. "
        f"One in {RAW_EVERY} gets the marginal, and the rest least squares. Bias and scatter are those of "
        "the posterior mean of ln M. The last columns are the share of mocks with p ≤ 0.05."
    )
    rows = []
    for redshift in REDSHIFTS:
        mocks = [each for each in done if each["redshift"] == redshift]
        errors = np.array([each["error"] for each in mocks])
        bias = f"{100 * errors.mean():+.1f} ± {100 * errors.std(ddof=1) / len(errors) ** 0.5:.1f}%"
        shares = [np.mean([each["covered"] for each in mocks])]
        shares += [np.mean([each["p"][test] <= 0.05 for each in mocks]) for test in done[0]["p"]]
        rows.append([redshift, len(mocks), f"{errors.std(ddof=1):.0%}", bias, *(f"{x:.1%}" for x in shares)])
    print_table(["z", "Mocks", "Scatter", "Bias", "68% intervals cover", *done[0]["p"]], rows)


if __name__ == "__main__":
    main()
