"""Mock shape catalogues behind a halo."""

from typing import Any

import numpy as np
from astropy.coordinates import offset_by
from astropy.table import Table
from scipy.special import ndtr, ndtri

from cosmotension.clusters.catalogue.read import CONVENTION_KEY
from cosmotension.clusters.galaxies import HANDEDNESSES, tangent_towards
from cosmotension.clusters.halos import ARCMIN, Cluster
from cosmotension.clusters.tuning import CORE, DEFAULT_RADII, MAX_GALAXIES
from cosmotension.core.errors import InputError, unknown
from cosmotension.lensing.populations import BetaPopulation, Population
from cosmotension.lensing.shear import apply_shear, is_chi


def mock_catalogue(
    cluster: Cluster,
    log10_mass: float,
    concentration: float,
    *,
    galaxies: int = 5000,
    radii: tuple[float, float] | None = None,
    population: Population | None = None,
    noise: tuple[float, float] = (0.05, 0.3),
    photo_z_error: float = 0.05,
    members: float = 0.0,
    convention: str = "epsilon",
    handedness: str = "west",
    seed: int = 0,
) -> Any:
    """A mock catalogue of galaxies spread evenly behind a halo, with no structure along the line of sight.

    Args:
        cluster: The lens.
        log10_mass: Its mass, in solar masses.
        concentration: Its concentration.
        galaxies: The number of sources.
        radii: Where they lie, in arcmin; by default 0.3 to 3 Mpc.
        population: Their intrinsic shapes; by default Beta(1.55, 1.55).
        noise: The range of each galaxy's noise.
        photo_z_error: The width of p(z), over 1 + z. The true redshift is a draw from p(z).
        members: Adds unlensed cluster members that pass for sources, at this density relative to the
            sources' at the centre, falling as exp(−(R / 0.7 Mpc)²).
        convention: "epsilon" or "chi".
        handedness: "west" or "east": where x points when y points north.
        seed: The seed of every draw.

    Returns:
        An Astropy table, whose metadata state the convention.
    """
    low, high = (r / cluster.mpc_per_arcmin for r in DEFAULT_RADII) if radii is None else radii
    rules = {
        f"galaxies from 1 to {MAX_GALAXIES:,}": 1 <= galaxies <= MAX_GALAXIES,
        "a log10_mass below 18 and a positive concentration": log10_mass < 18 and concentration > 0,
        "radii with 0 ≤ inner < outer": 0 <= low < high < np.inf,
        "noise with 0 < least ≤ most": 0 < noise[0] <= noise[1] < np.inf,
        "photo_z_error from 0 to 1, and members from 0 to 20": 0 <= photo_z_error <= 1 and 0 <= members <= 20,
    }
    if broken := [rule for rule, holds in rules.items() if not holds]:
        raise InputError(f"a mock needs {broken[0]}.")
    if handedness not in HANDEDNESSES:
        raise unknown("handedness", handedness, HANDEDNESSES)
    rng, sources = np.random.default_rng(seed), int(galaxies)

    radius = np.sqrt(rng.uniform(low**2, high**2, sources))
    excess = members * np.exp(-((radius * cluster.mpc_per_arcmin / CORE) ** 2))
    radius = np.append(radius, radius.repeat(rng.poisson(excess)))
    n = len(radius)
    centre = np.radians([cluster.ra, cluster.dec])
    ra, dec = offset_by(*centre, rng.uniform(0, 2 * np.pi, n), radius * ARCMIN)
    z = cluster.redshift + rng.gamma(3.0, 0.25, n)
    z_err = photo_z_error * (1 + z)
    below_zero = ndtr(-z / np.maximum(z_err, 1e-9))
    true_z = z + z_err * ndtri(rng.uniform(below_zero, 1))
    g = cluster.reduced_shear(radius, np.where(np.arange(n) < sources, true_z, 0), log10_mass, concentration)

    intrinsic = (population or BetaPopulation(1.55, 1.55)).sample(n, rng)
    sd = rng.uniform(*noise, n)
    e = apply_shear(intrinsic, g * tangent_towards(cluster, ra.rad, dec.rad), convention=convention)
    e += sd * (rng.standard_normal(n) + 1j * rng.standard_normal(n))
    e = e if handedness == "west" else e.conj()
    name = "chi" if is_chi(convention) else "e"
    shapes = {f"{name}1": e.real, f"{name}2": e.imag, "noise": sd}
    redshifts = {"z": z, "z_err": z_err} if photo_z_error else {"z": z}
    return Table({"ra": ra.deg, "dec": dec.deg, **shapes, **redshifts}, meta={CONVENTION_KEY: convention})
