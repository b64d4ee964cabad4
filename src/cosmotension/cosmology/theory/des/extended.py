"""Where a point beyond ΛCDM lies among the coordinates of DES's emulator."""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory import growth
from cosmotension.cosmology.theory.background import HUBBLE_DISTANCE, neutrino_density, omega_matter
from cosmotension.cosmology.theory.des.windows import SHIFTS
from cosmotension.cosmology.theory.emulator import Box
from cosmotension.cosmology.theory.history import history, interpolation, transverse
from cosmotension.cosmology.theory.sound_horizon import sound_horizon

SHAPE_DOMAIN = Box(
    ("omegam", "H0", "baryon fraction", "ns", "ombh2", "ombh2 + omch2"),
    low=np.array([0.08, 28, 0.01, 0.79, 0.0047, 0.02]),
    high=np.array([0.7, 102, 0.6, 1.21, 0.103, 0.6]),
)
# The lensing amplitude is S8 in ΛCDM at Ω_m = 0.3. It follows what DES measures in the other models too.
AMPLITUDE_DOMAIN = Box(
    ("lensing amplitude", "logA", "every redshift shift"),
    np.array([0.55, 1.3, -0.12]),
    np.array([1.1, 4.2, 0.12]),
)
LENSES, PEAK, SOURCES, FAR = REDSHIFTS = (0.3, 0.5, 0.8, 1.3)
_FIDUCIAL_GROWTH, _FIDUCIAL_DISTANCE = 0.853, 0.65  # at the lenses and the sources, in that ΛCDM


def nearest(p: Columns) -> tuple[dict[str, Floats], Floats]:
    """The nearest cosmology whose spectrum has a shape in the domain, and its distance in half-widths."""
    cold = p["ombh2"] + p["omch2"]
    x = np.array([omega_matter(p), p["H0"], p["ombh2"] / cold, p["ns"], p["ombh2"], cold]).T
    omegam, H0, baryons, ns = SHAPE_DOMAIN.nearest(x).T[:4]
    low, high = SHAPE_DOMAIN.low, SHAPE_DOMAIN.high
    cold = np.clip(omegam * (H0 / 100) ** 2 - neutrino_density(p), low[5], high[5])
    ombh2 = np.clip(baryons * cold, low[4], high[4])
    inside = {**p, "ombh2": ombh2, "omch2": cold - ombh2, "H0": H0, "ns": ns}
    return inside, SHAPE_DOMAIN.excess(x) + growth.added_excess(p)


def measure(extension: str, p: Columns) -> tuple[Floats, Floats, list[Floats]]:
    """The lensing amplitude, σ8 at the lenses, and the coordinates that do not depend on logA."""
    past, h, omegam = history(p), p["H0"] / 100, omega_matter(p)
    to_redshifts = interpolation(REDSHIFTS)
    distances = transverse(to_redshifts @ past.distance * h / HUBBLE_DISTANCE, p.get("omk", 0.0))
    sigma8 = growth.corrected(extension, p, past, (LENSES,))[:, 0, 0]
    amplitude = sigma8 / _FIDUCIAL_GROWTH * (omegam / 0.3) ** 0.7 * distances[2] / _FIDUCIAL_DISTANCE

    peak = np.log(sound_horizon(p) * h / distances[1])  # the acoustic peak slides through the angular bins
    coordinates = [peak, np.log(omegam), np.log(h), *growth.shape_coordinates(extension, p)]
    if extension == "omk":
        coordinates.append(p["omk"])
    if extension == "w":
        slowing = np.log(to_redshifts[3] @ past.growth / past.growth[-1])
        coordinates += [
            np.log(distances[1]),
            np.log(distances[3]),
            slowing,
            np.log(to_redshifts[3] @ past.growth),
        ]
    return amplitude, sigma8, coordinates


def locate(extension: str, p: Columns) -> tuple[Floats, Floats, Floats]:
    """At the domain's nearest point, the coordinates (n, d) and σ8² at the lenses; and the distance to it."""
    inside, excess = nearest(p)
    amplitude, sigma8, coordinates = measure(extension, inside)
    shifts = np.abs([p[name] for name in SHIFTS]).max(axis=0)
    x = np.array([amplitude, p["logA"], shifts]).T
    allowed = AMPLITUDE_DOMAIN.nearest(x)[:, 0]
    variance = (sigma8 * allowed / amplitude) ** 2
    return np.column_stack([*coordinates, np.log(allowed)]), variance, excess + AMPLITUDE_DOMAIN.excess(x)
