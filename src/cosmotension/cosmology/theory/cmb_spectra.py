"""The emulator of the lensed CMB spectra.

A spectrum is D_ℓ in μK² for TT, TE and EE, end to end, from ℓ = 2. The emulator is linear: spectra are
`amplitudes(p)` times a basis. So a likelihood can bin and whiten the basis once, and never form a
spectrum. ΛCDM's amplitudes are monomials in its six parameters. An extension adds those of a correction.
"""

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.parameters import Columns
from cosmotension.core.quantities import LCDM_VALUES
from cosmotension.cosmology.theory.background import theta_mc, with_hubble_constant
from cosmotension.cosmology.theory.camb_cmb import KINDS, STANDARD, Accuracy
from cosmotension.cosmology.theory.emulator import Box, load_weights
from cosmotension.cosmology.theory.extensions import EXTENSIONS, LCDM, each_extension, value
from cosmotension.cosmology.theory.history import LAST_SCATTERING, SCALE_FACTORS, history
from cosmotension.cosmology.theory.polynomial import Polynomial, monomials

DOMAIN = Box(
    ("ombh2", "omch2", "theta", "tau", "logA", "ns"),
    np.array([0.0204, 0.100, 1.036, 0.01, 2.85, 0.915]),
    np.array([0.0244, 0.138, 1.046, 0.20, 3.35, 1.025]),
)
# Beyond ΛCDM, the limits on the six hold once they are moved along Planck's degeneracy to ΛCDM's N_eff.
EXTENDED_DOMAIN = Box(
    ("ombh2", "omch2", "theta", "tau", "logA - 2 tau", "ns"),
    np.array([0.0214, 0.110, 1.0389, 0.01, 2.885, 0.938]),
    np.array([0.0235, 0.1276, 1.0431, 0.10, 2.981, 0.998]),
)
PER_NEUTRINO = np.array([0.0009, 0.0147, -0.0019, 0, 0.04, 0.038])
LIMITS = {
    "w": (-3.0, 1.0),
    "wa": (-3.0, 2.0),
    "omk": (-0.24, 0.035),
    "mnu": (0.0, 1.4),
    "nnu": (1.9, 4.3),
    "Alens": (0.6, 1.8),
}
LIMITS_IN_WORDS = f"in ΛCDM, {DOMAIN}; beyond it, {EXTENDED_DOMAIN}, " + ", ".join(
    f"{name} in [{low:g}, {high:g}]" for name, (low, high) in LIMITS.items()
)
_HALF_WIDTH_IN_SIGMAS = 8.0  # roughly, for Planck's posterior
_GROWTH_NODES = [-1, -6, -10]  # z = 0, 0.5 and 2.7


def with_theta(p: Columns) -> dict[str, Floats]:
    """The columns with theta among them, so that it is computed only once."""
    return {**p, "theta": theta_mc(p)}


def _six(p: Columns) -> Floats:
    return np.array([theta_mc(p) if name == "theta" else p[name] for name in DOMAIN.names]).T


def _shifted(p: Columns) -> Floats:
    """Points (n, 6) in the coordinates of `EXTENDED_DOMAIN`."""
    x = _six(p)
    x[:, 4] -= 2 * x[:, 3]
    x -= np.outer(value(p, "nnu") - LCDM_VALUES["nnu"], PER_NEUTRINO)
    return x


def _added(extension: str, p: Columns) -> tuple[Floats, Box]:
    """An extension's own parameters, (n, k), and their limits."""
    names = EXTENSIONS[extension]
    low, high = np.transpose([LIMITS[name] for name in names])
    return np.column_stack([value(p, name) for name in names]), Box(names, low, high)


def _excess(extension: str, p: Columns) -> Floats:
    if extension == LCDM:
        return DOMAIN.excess(_six(p))
    added, limits = _added(extension, p)
    excess = np.hypot(EXTENDED_DOMAIN.excess(_shifted(p)), limits.excess(added))
    return excess + np.maximum(added.sum(axis=1), 0) if extension == "w" else excess


def outside(p: Columns) -> Floats:
    """How far each point is from the domain, in about Planck's standard deviations."""
    return _HALF_WIDTH_IN_SIGMAS * each_extension(_excess, p)


def polynomial_terms(x: Floats, powers: Ints) -> Floats:
    """A_s exp(−2τ), which scales all but the lowest ℓ, times monomials in the coordinates of `DOMAIN`."""
    return np.asarray(monomials(DOMAIN.unit(x), powers) * np.exp(x[:, 4] - 2 * x[:, 3] - 3)[:, None])


def _dark_energy(p: Columns) -> Floats:
    """What the CMB sees of dark energy at a given θ: its slowing of growth, and its share at decoupling."""
    past = history(with_hubble_constant(p))
    growth = np.log(past.growth[_GROWTH_NODES])
    matter = (p["ombh2"] + p["omch2"]) / SCALE_FACTORS[LAST_SCATTERING] ** 3
    return np.column_stack([*growth, np.log(past.hubble[LAST_SCATTERING] ** 2 / matter)])


def extended(extension: str, p: Columns) -> tuple[Floats, Floats]:
    """At the domain's nearest point: ΛCDM's amplitudes, and the coordinates of the correction to them."""
    early = EXTENDED_DOMAIN.nearest(_shifted(p))
    added, limits = _added(extension, p)
    late = _dark_energy(p) if extension == "w" else limits.nearest(added)
    six = early.copy()
    six[:, 4] += 2 * six[:, 3]
    return polynomial_terms(six, load_weights("cmb")["powers"]), np.hstack([early, late])


def _amplitudes(extension: str, p: Columns) -> Floats:
    if extension == LCDM:
        return polynomial_terms(DOMAIN.nearest(_six(p)), load_weights("cmb")["powers"])
    lcdm, x = extended(extension, p)
    correction = Polynomial.stored(load_weights("cmb_extended"), extension)
    return np.hstack([lcdm, lcdm[:, :1] * correction(x)])


def amplitudes(p: Columns) -> Floats:
    """The amplitudes (n, m), at the domain's nearest point. In ΛCDM, the correction's are left off."""
    return each_extension(_amplitudes, p)


def binned_basis(windows: Floats, accuracy: Accuracy) -> Floats:
    """What each amplitude adds to each band power, (m, bands), from windows (bands, kind, ℓ)."""
    shared = windows[:, :, : len(STANDARD.ells)].reshape(len(windows), len(KINDS) * len(STANDARD.ells))
    basis = load_weights("cmb")["coefficients"], load_weights("cmb_extended")["components"]
    design = np.vstack([part @ shared.T for part in basis])
    if accuracy != STANDARD:  # the difference, and the higher multipoles, are linear in the amplitudes too
        weights = load_weights("cmb_high_accuracy")
        design += weights["loadings"] @ (weights["components"] @ windows.reshape(len(windows), -1).T)
    return design
