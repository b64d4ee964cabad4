"""Signs of cluster members among the sources.

Members are not lensed, and a smooth dilution of the inner shear looks much like a lower concentration,
so the comparison of inner with outer galaxies can miss it. Their numbers give them away.
"""

import math

import numpy as np
from scipy.spatial import KDTree

from cosmotension.clusters.galaxies import Galaxies
from cosmotension.clusters.tuning import CONCENTRATION_SCATTER, CORE
from cosmotension.core.arrays import Floats
from cosmotension.core.estimate import Estimate

_NEIGHBOURS = 5


def member_excess(galaxies: Galaxies) -> Estimate | None:
    """The density of sources in the core over that beyond twice its radius, less 1.

    Densities come from the median distance to near neighbours, which masks and field edges hardly move.
    """
    position = galaxies.position[galaxies.beta > 0.1]
    radius = abs(position) * galaxies.cluster.mpc_per_arcmin
    core, field = position[radius < CORE], position[radius > 2 * CORE][:: len(position) // 50_000 + 1]
    if min(len(core), len(field)) < 30:
        return None
    tree = KDTree(position.view(float).reshape(-1, 2), balanced_tree=False)
    near, far = (
        np.median(tree.query(np.column_stack([each.real, each.imag]), k=[_NEIGHBOURS + 1])[0])
        for each in (core, field)
    )
    if not near:
        return None
    ratio = float(far / near) ** 2
    return Estimate(ratio - 1, 1.15 * math.sqrt(ratio / len(core) + ratio**2 / len(field)))


def concentration_deficit(galaxies: Galaxies, concentration: Floats, weights: Floats) -> float:
    """How many standard deviations the concentration lies below a typical cluster's c200c of 4."""
    cluster = galaxies.cluster
    typical = 4 * (cluster.overdensity / 200) ** -0.45 / (2 if cluster.profile == "hernquist" else 1)
    mean = weights @ np.log(concentration)
    variance = weights @ (np.log(concentration) - mean) ** 2
    return float((math.log(typical) - mean) / math.sqrt(variance + CONCENTRATION_SCATTER**2))
