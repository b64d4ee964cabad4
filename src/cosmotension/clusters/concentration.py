"""Published concentration–mass relations, from colossus (Diemer 2018)."""

import warnings

import numpy as np

from cosmotension.clusters.halos import Cluster
from cosmotension.core.arrays import Floats
from cosmotension.core.errors import unknown

RELATIONS = {
    "diemer19": "Diemer & Joyce 2019, ApJ 871, 168",
    "ishiyama21": "Ishiyama et al. 2021, MNRAS 506, 4210",
    "child18": "Child et al. 2018, ApJ 859, 55",
    "dutton14": "Dutton & Macciò 2014, MNRAS 441, 3359",
    "bhattacharya13": "Bhattacharya et al. 2013, ApJ 766, 32",
    "duffy08": "Duffy et al. 2008, MNRAS 390, L64",
}
# What the relations need and an Astropy cosmology may not say.
_SIGMA_8, _TILT, _BARYON_FRACTION = 0.81, 0.965, 0.157


def median_concentration(cluster: Cluster, relation: str, log10_mass: Floats) -> Floats:
    """A relation's concentration at these masses, under the cluster's mass definition and cosmology."""
    if relation not in RELATIONS:
        raise unknown("concentration prior", relation, RELATIONS)
    from colossus.cosmology import cosmology
    from colossus.halo.concentration import concentration

    world = cluster.cosmology
    simulated = cosmology.Cosmology(
        name="cluster",
        H0=world.H0.value,
        Om0=world.Om0,
        Ob0=world.Ob0 or _BARYON_FRACTION * world.Om0,
        sigma8=world.meta.get("sigma8", _SIGMA_8),
        ns=world.meta.get("n", _TILT),
        persistence="",
    )
    users_own = cosmology.current_cosmo  # colossus keeps one cosmology for the whole program
    cosmology.setCurrent(simulated)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the prior's ends lie beyond any relation's calibration
            mass = 10**log10_mass * world.h
            nfw = concentration(mass, cluster.mass_definition, cluster.redshift, model=relation)
    finally:
        cosmology.setCurrent(users_own)
    # The relations give R / r₋₂, and Hernquist's scale radius is 2 r₋₂.
    return np.asarray(nfw / 2 if cluster.profile == "hernquist" else nfw)
