"""Our posteriors, Bayes factors and tensions beside the published ones. About 30 minutes of CPU.

Name any of the parts to run only those. --nlive and --no-refine give a rougher look sooner.
"""

import argparse
from functools import cache

import numpy as np

import cosmotension as ct
from benchmarks.common import print_table

PLANCK, LENSING, DESI = "planck_2018", "planck_2018_lensing", "desi_dr2"
CMB = (PLANCK, "planck_2018_lensing_full")
# Planck 2018 VI (arXiv:1807.06209), for TT,TE,EE+lowE: the model, its parameter, the level and the value.
PLANCK_ALONE = [
    ("curved", "omk", 0.95, "−0.044 +0.033 −0.034"),
    ("neff", "nnu", 0.95, "2.92 +0.36 −0.37"),
    ("alens", "Alens", 0.68, "1.180 ± 0.065"),
    ("wcdm", "w", 0.95, "−1.58 +0.52 −0.41"),
    ("mnu", "mnu", 0.95, "< 0.257"),
]
# w0 and wa from arXiv:2503.14738; log B from arXiv:2511.10631 and, for Dovekie, arXiv:2603.05472.
DARK_ENERGY = {
    "Planck": ((PLANCK,), "", "", "−0.38 ± 0.25"),
    "CMB": (CMB, "−0.42 ± 0.21", "−1.75 ± 0.58", "−0.57 ± 0.26"),
    "CMB, Pantheon+": ((*CMB, "pantheon_plus"), "−0.838 ± 0.055", "−0.62 ± 0.21", "−1.70 ± 0.26"),
    "CMB, Union3": ((*CMB, "union3"), "−0.667 ± 0.088", "−1.09 ± 0.29", "1.37 ± 0.27"),
    "CMB, Dovekie": ((*CMB, "des_dovekie"), "", "", "−0.01 ± 0.27"),
}
# From the heat map of Ong & Handley (arXiv:2511.04661).
AGAINST_PLANCK = {
    "lensing": (
        LENSING,
        {"lcdm": 1.26, "wcdm": 1.22, "w0wa": 1.29, "curved": 2.28, "mnu": 1.09, "alens": 1.94},
    ),
    "des": ("des_y1", {"lcdm": 2.44, "wcdm": 2.12, "w0wa": 1.94, "curved": 3.57, "mnu": 2.64, "alens": 1.90}),
}
THETA = ct.Prior({"theta": ct.Uniform(1, 1.1)})  # Planck's own prior is flat in theta, not in H0


def planck_alone(sample):
    rows = []
    for model, name, level, published in PLANCK_ALONE:
        posterior = sample((PLANCK,), model, by_theta=True).posterior
        levels = [level] if name == "mnu" else [(1 - level) / 2, (1 + level) / 2]
        limits = np.quantile(posterior[name], levels, weights=posterior.weights, method="inverted_cdf")
        mean = posterior.weights @ posterior[name]
        ours = f"{mean:.3f} +{limits[-1] - mean:.3f} −{mean - limits[0]:.3f}"
        rows.append((f"`{name}`", f"{level:.0%}", f"< {limits[0]:.3f}" if name == "mnu" else ours, published))
    print_table(["Planck alone", "Level", "Ours", "Published"], rows)


def dark_energy(sample):
    rows = []
    for label, (names, *published) in DARK_ENERGY.items():
        lcdm, w0wa = (sample((DESI, *names), model) for model in ("lcdm", "w0wa"))
        posterior, ours = w0wa.posterior, []
        for name in ("w", "wa"):
            variance = np.cov(posterior[name], aweights=posterior.weights)
            ours.append(f"{posterior.weights @ posterior[name]:.3f} ± {np.sqrt(variance):.3f}")
        first, second = lcdm.stats().log_z, w0wa.stats().log_z
        ours.append(f"{second.value - first.value:.2f} ± {np.hypot(first.error, second.error):.2f}")
        rows.append((label, *(f"{a} ({b})" if b else a for a, b in zip(ours, published, strict=True))))
    print_table(["DESI DR2 with", "w0", "wa", "log B"], rows)


def against_planck(sample, other, published):
    rows = []
    for model, theirs in published.items():
        first, second, joint = (sample(names, model) for names in [(PLANCK,), (other,), (PLANCK, other)])
        sigma = ct.compare(first, second, joint=joint, calibrate=False).sigma
        rows.append((f"`{model}`", f"{sigma.value:.2f} ± {sigma.error:.2f}", f"{theirs:.2f}"))
    print_table([f"Planck against `{other}`", "σ", "Published"], rows)


def main():
    parts = {"planck": planck_alone, "dark-energy": dark_energy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join([*parts, *AGAINST_PLANCK])}")
    parser.add_argument("--nlive", type=int)
    parser.add_argument("--no-refine", dest="refine", action="store_false")
    options = parser.parse_args()

    @cache
    def sample(names, model, by_theta=False):
        datasets = [ct.load_dataset(name) for name in names]
        prior = ct.load_model(model).prior_for([ct.load_dataset(PLANCK)], THETA if by_theta else None)
        return ct.sample(datasets, prior, nlive=options.nlive, refine=options.refine, progress=False)

    for part in options.parts or [*parts, *AGAINST_PLANCK]:
        if part in parts:
            parts[part](sample)
        else:
            against_planck(sample, *AGAINST_PLANCK[part])


if __name__ == "__main__":
    main()
