"""The cost of one evaluation of DES Y1's likelihood, beside Cobaya's with CAMB."""

import logging
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from cobaya.likelihoods.des_y1.joint import joint
from cobaya.model import get_model

import cosmotension as ct
from benchmarks.common import cpu_seconds, print_table, slowest_extension
from cosmotension.cosmology.data.des_y1 import NUISANCE
from cosmotension.cosmology.parameters import H0_RANGE
from cosmotension.cosmology.theory.camb_settings import SETTINGS
from cosmotension.cosmology.theory.des.survey import PROBES, Z, read_survey

COSMOLOGY = {"ombh2": 0.0222, "omch2": 0.105, "theta": 1.0323, "logA": 3.15, "ns": 0.97}
BATCHES = (1, 50, 1000, 10_000)
KINDS = {("shear", 0): "xip", ("shear", 4): "xim", ("gammat", 2): "gammat", ("wtheta", 0): "wtheta"}


class LocalDES(joint):
    install_options = None  # its data are the files written below


def points(size):
    rng = np.random.default_rng(0)
    nuisance = NUISANCE.columns(NUISANCE.transform(rng.uniform(0.3, 0.6, (size, len(NUISANCE.names)))))
    return {name: value * rng.normal(1, 0.005, size) for name, value in COSMOLOGY.items()} | dict(nuisance)


def write_cosmomc_files(folder):
    """The same data, as the text files that Cobaya reads."""
    survey = read_survey()
    angles = np.unique(np.vstack(survey.scales)[:, 1]).tolist()
    every = [
        (KINDS[probe, order], int(first[-1]) + 1, int(second[-1]) + 1, angles.index(angle) + 1)
        for probe, scales in zip(PROBES, survey.scales, strict=True)
        for first, second in PROBES[probe].pairs
        for order, angle in scales
    ]
    data = [(*every[index], value) for index, value in zip(survey.selection, survey.values, strict=True)]
    files = {f"measurements[{kind}]": [row[1:] for row in data if row[0] == kind] for kind in KINDS.values()}
    files |= {
        "cov_file": survey.covariance,
        "theta_bins_file": 60 * np.degrees(angles),
        "nz_file": np.column_stack([Z, Z, Z, *survey.counts[:4]])[:-1],
        "nz_gal_file": np.column_stack([Z, Z, Z, *survey.counts[4:]])[:-1],
    }
    for key, table in files.items():
        np.savetxt(folder / key, table)
    cuts = dict.fromkeys("{} {} {} 0 250".format(*row) for row in data)
    (folder / "data_selection").write_text("\n".join(["#  type bin1 bin2 theta_min theta_max", *cuts]))
    settings = {key: key for key in (*files, "data_selection")} | {
        "data_types": " ".join(KINDS.values()),
        "intrinsic_alignment_model": "DES1YR",
        "num_z_bins": 4,
        "num_gal_bins": 5,
        "num_theta_bins": len(angles),
    }
    (folder / "des.dataset").write_text("\n".join(f"{key} = {value}" for key, value in settings.items()))


def cobaya_model(folder):
    write_cosmomc_files(folder)
    return get_model(
        {
            "theory": {"camb": {"extra_args": SETTINGS | {"theta_H0_range": H0_RANGE}, "path": "global"}},
            "likelihood": {"des": {"external": LocalDES, "path": str(folder), "dataset_file": "des.dataset"}},
            "params": {name: {"prior": [0, 10]} for name in ("ombh2", "omch2", "cosmomc_theta", "As", "ns")}
            | {"tau": 0.06},
            "debug": logging.ERROR,
        }
    )


def timed(model, p, row):
    given = p | {"cosmomc_theta": p["theta"] / 100, "As": 1e-10 * np.exp(p["logA"])}
    start = time.process_time()
    point = {name: given[name][row] for name in model.parameterization.sampled_params()}
    return model.loglike(point, return_derived=False), time.process_time() - start


def main():
    dataset, p = ct.load_dataset("des_y1"), points(3)
    with tempfile.TemporaryDirectory() as folder:
        model = cobaya_model(Path(folder))
    log_l, seconds = np.transpose([timed(model, p, row) for row in range(3)])
    np.testing.assert_allclose(dataset.log_likelihood(p), log_l, rtol=2e-3)
    cached = p | {name: np.full(3, p[name][-1]) for name in COSMOLOGY}
    nuisance_only = min(timed(model, cached, row)[1] for row in range(2))

    ours = {n: cpu_seconds(partial(dataset.log_likelihood, points(n)), 10) / n for n in BATCHES}
    print(
        f"CPU time a point on one core, with all 25 parameters changing. Cobaya with CAMB takes "
        f"{seconds.min():.2f} s, or {1e3 * nuisance_only:.1f} ms when only nuisance parameters change."
    )
    rows = [(f"{n:,}", 1e6 * ours[n], seconds.min() / ours[n], nuisance_only / ours[n]) for n in BATCHES]
    print_table(["Batch", "Ours (µs)", "Times faster", "Than its nuisance-only step"], rows)
    beyond = slowest_extension(dataset, points(1000))
    print(f"The slowest extension takes {1e6 * beyond:.1f} µs in batches of 1,000.")


if __name__ == "__main__":
    main()
