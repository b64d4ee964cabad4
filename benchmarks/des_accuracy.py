"""The DES emulator against exact CAMB, on fresh posterior samples. About 6 minutes."""

import numpy as np

import cosmotension as ct
from benchmarks.common import print_table
from cosmotension.studies.study import load_study

# The default prior gives the widest posterior; the narrow one is where DES meets Planck.
SAMPLES = {"default": 200, "narrow": 40}


def main():
    priors = load_study("handley-lemos-2019").priors
    emulated, exact = ct.load_dataset("des_y1"), ct.load_dataset("des_y1", exact=True)
    rows = []
    for name, count in SAMPLES.items():
        run = ct.sample(emulated, priors[name], nlive=300, seed=1, progress=False)
        posterior = run.posterior
        picked = np.random.default_rng(1).choice(len(posterior), count, p=posterior.weights)
        points = {name: posterior[name][picked] for name in run.prior.sampled}
        error = 2 * (exact.log_likelihood(points) - emulated.log_likelihood(points))
        rows.append((name, count, np.sqrt(np.mean(error**2)), error.mean(), np.abs(error).max()))
    print("χ² by emulator less χ² by CAMB, on posterior samples of `des_y1` alone under the paper's priors.")
    print_table(["Prior", "Samples", "rms", "Mean", "Largest"], rows)


if __name__ == "__main__":
    main()
