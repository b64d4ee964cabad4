"""log Z from 20,000 correlated rows, beside `harmonic` and the nearest-neighbour estimator of MCEvidence.

`harmonic` pins old libraries, so it runs in its own environment: name that Python in HARMONIC_PYTHON.
MCEvidence is not on PyPI, so its estimator (Heavens et al. 2017, arXiv:1704.03472) is written here.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.special import gammaln, logsumexp

import cosmotension as ct
from benchmarks.common import print_table
from benchmarks.evidence_chains import CHAINS, curved_chain

SEEDS, PEER_SEEDS = 20, 4
THINNING = 10  # about the autocorrelation time, as nearest neighbours must be independent

HARMONIC = """
import sys, numpy as np, harmonic
for path in sys.argv[1:]:
    given = np.load(path)
    dimensions = given["samples"].shape[-1]
    chains = harmonic.Chains(dimensions)
    chains.add_chains_3d(given["samples"], given["log_posterior"])
    training, held_out = harmonic.utils.split_data(chains, training_proportion=0.5)
    model = harmonic.model.RealNVPModel(dimensions, standardize=True, temperature=0.8)
    model.fit(training.samples, epochs=20)
    estimator = harmonic.Evidence(held_out.nchains, model)
    estimator.add_chains(held_out)
    print(-float(estimator.ln_evidence_inv))
"""


def log_posterior(run, prior):
    return run.log_l + sum(each.logpdf(run[name]) for name, each in prior.distributions.items())


def nearest_neighbours(run, prior):
    points, heights = run.samples[::THINNING], log_posterior(run, prior)[::THINNING]
    size, dimensions = points.shape
    lower = np.linalg.cholesky(np.cov(points.T))
    white = np.linalg.solve(lower, points.T).T
    distances = KDTree(white).query(white, 2)[0][:, 1]
    log_balls = dimensions * np.log(np.sqrt(np.pi) * distances) - gammaln(1 + dimensions / 2)
    return logsumexp(log_balls + heights) + np.log(np.diag(lower)).sum() + np.log(size / (size + 1))


def harmonic(problems):
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(Path(folder, f"{i}.npz")) for i in range(len(problems))]
        for path, (run, prior, _) in zip(paths, problems, strict=True):
            samples = run.samples.reshape(CHAINS, -1, len(run.names))
            np.savez(path, samples=samples, log_posterior=log_posterior(run, prior).reshape(CHAINS, -1))
        command = [os.environ["HARMONIC_PYTHON"], "-c", HARMONIC, *paths]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return np.array(printed.split()[-len(paths) :], dtype=float)


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def main():
    ct.evidence(*curved_chain(6, 0)[:2])  # compile
    rows = []
    for dimensions in (6, 12, 27):
        problems = [curved_chain(dimensions, seed) for seed in range(SEEDS)]
        truth, start = problems[0][2], time.process_time()
        ours = [ct.evidence(run, prior).stats().log_z for run, prior, _ in problems]
        seconds = (time.process_time() - start) / SEEDS
        misses = np.array([each.value - truth for each in ours])
        pull = rms(misses / [each.error for each in ours])
        learnt = rms(harmonic(problems[:PEER_SEEDS]) - truth)
        neighbours = rms([nearest_neighbours(run, prior) - truth for run, prior, _ in problems])
        rows.append([dimensions, rms(misses), pull, seconds, learnt, neighbours])
    header = ["Dimensions", "rms error", "rms pull", "CPU s", "`harmonic`", "MCEvidence's estimator"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
