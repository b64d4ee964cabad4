"""Where CAMB is run for the CMB beyond ΛCDM. Any first part of a design is a design too."""

import numpy as np
from scipy.stats import norm, qmc

from cosmotension.cosmology.theory.cmb_spectra import PER_NEUTRINO

# Planck's posteriors, alone or pulled by other data, made over twice as wide. The amplitude is logA − 2τ.
EARLY = ("ombh2", "omch2", "theta", "tau", "amplitude", "ns")
CENTRE = np.array([0.02245, 0.1188, 1.0410, 0.054, 2.933, 0.968])
SPREAD = np.array([0.00035, 0.003, 0.0007, 0.015, 0.016, 0.010])

# Values of each parameter at evenly spaced quantiles.
QUANTILES = {
    "mnu": [0, 0.03, 0.09, 0.18, 0.3, 0.5, 0.8, 1.4],
    "nnu": [1.9, 2.55, 2.9, 3.2, 3.55, 4.3],
    "omk": [-0.24, -0.13, -0.085, -0.058, -0.038, -0.02, -0.006, 0.004, 0.035],
    "Alens": [1, 1],  # each solution is lensed again at other amplitudes
}
EXTENSIONS = ("mnu", "nnu", "w", "omk", "Alens")


def dark_energy(u, index):
    """Half of the points cover the prior. The rest have wa = 0, or lie where distances put them."""
    if index % 4 == 0:
        return {"w": -2.4 + 2.05 * u[0], "wa": 0.0}
    if index % 4 == 1:
        w = -1.4 + 1.6 * u[0]
        return {"w": w, "wa": -3.3 * (w + 1) + 1.6 * (u[1] - 0.5)}
    return {"w": -3.05 + 4 * u[0], "wa": -3.1 + 5.2 * u[1]}


def design(extension):
    """Points by CosmoMC's names. Some have no H0 between 20 and 100, and cost nothing."""
    seed = EXTENSIONS.index(extension)
    for index, u in enumerate(qmc.Halton(8, rng=seed).random(1024)):
        if extension == "w":
            late = dark_energy(u[6:], index)
            if late["w"] + late["wa"] >= 0:
                continue
        else:
            values = QUANTILES[extension]
            late = {extension: np.interp(u[6], np.linspace(0, 1, len(values)), values)}
        early = CENTRE + SPREAD * norm.ppf(0.002 + 0.996 * u[:6])
        early += PER_NEUTRINO * (late.get("nnu", 3.046) - 3.046)
        point = dict(zip(EARLY, early, strict=True))
        point["logA"] = point.pop("amplitude") + 2 * point["tau"]
        yield point | late
