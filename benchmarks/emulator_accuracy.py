"""The emulated likelihoods against exact CAMB, on fresh posterior samples. About 15 minutes of CAMB."""

import numpy as np

import cosmotension as ct
from benchmarks.common import print_table
from cosmotension.studies.study import load_study

SAMPLES = 200
# The first of each group is checked on its own posterior, and the others on the same CAMB calls.
GROUPS = [
    ["planck_2015", "planck_2015_lowl"],
    ["planck_2018"],
    ["boss_dr12"],
    ["desi_dr1"],
    ["desi_dr2"],
    ["union3"],
]


def main():
    prior = load_study("concordance-2025").priors["default"]
    rows = []
    for names in GROUPS:
        run = ct.sample(ct.load_dataset(names[0]), prior, seed=1, progress=False)
        posterior = run.posterior
        picked = np.random.default_rng(1).choice(len(posterior), SAMPLES, p=posterior.weights)
        points = {name: posterior[name][picked] for name in run.prior.sampled}
        for name in names:
            emulated, exact = (ct.load_dataset(name, exact=x).log_likelihood(points) for x in (False, True))
            error = 2 * (exact - emulated)
            rows.append((f"`{name}`", np.sqrt(np.mean(error**2)), error.mean(), np.abs(error).max()))
    print(
        f"χ² by emulator less χ² by CAMB, on {SAMPLES} posterior samples of each dataset under the default "
        "prior. `planck_2015_lowl` is checked on the samples of `planck_2015`, beside which it is used."
    )
    print_table(["Dataset", "rms", "Mean", "Largest"], rows)


if __name__ == "__main__":
    main()
