"""The shear from unrelated structure along the line of sight, as noise on weighted sums (Hoekstra 2003).

A shear field's tangential part about a centre is a sum of multipoles m, with the covariance

    ⟨γ_m(R) γ_m*(R')⟩ = ∫ ℓ dℓ / 2π · P_κ(ℓ) K_m(ℓR) K_m(ℓR'),   K_m = (J_{m−2} + J_{m+2}) / 2.

Whole rings see only m = 0. The others give the right noise for half a field, or one with holes.
"""

from importlib import resources

import numpy as np
from scipy.special import jv

from cosmotension.clusters.galaxies import Galaxies
from cosmotension.clusters.halos import ARCMIN
from cosmotension.core.arrays import Floats, Ints

_ORDERS = 10
_STEP = 0.025  # in ln ℓ and ln R alike, so that every ℓR falls on one grid
_LOG_ELL = np.arange(np.log(5), np.log(2e5), _STEP)
_SAMPLED_GALAXIES = 2000  # of each part, for its distribution of redshifts


def line_of_sight_covariance(
    galaxies: Galaxies, weight: Floats, cell: Ints, cell_radius: Floats, cell_part: Ints
) -> Floats:
    """The covariance of Σ weight γ_t over each cell. The cells of one part share their redshifts."""
    place = np.round(np.log(cell_radius * ARCMIN) / _STEP).astype(np.int64)
    grid = np.exp(_LOG_ELL[0] + _STEP * np.arange(place.min(), place.max() + len(_LOG_ELL)))
    bessel = jv(np.arange(-2, _ORDERS + 2)[:, None], grid)
    at_cells = (place - place.min())[:, None] + np.arange(len(_LOG_ELL))

    part = cell_part[cell]
    parts = [np.flatnonzero((part == each) & (weight != 0)) for each in range(cell_part.max() + 1)]
    power = _convergence_power(galaxies, parts, abs(weight)) * np.exp(2 * _LOG_ELL) * _STEP / (2 * np.pi)

    covariance = np.zeros((len(cell_radius), len(cell_radius)))
    direction, turned = galaxies.position / galaxies.radius, weight.astype(complex)
    for m in range(_ORDERS):
        multipole = np.bincount(cell, turned.real) + 1j * np.bincount(cell, turned.imag)
        radial = ((bessel[m] + bessel[m + 4]) / 2)[at_cells]
        overlap = np.einsum("abl,al,bl->ab", power[cell_part[:, None], cell_part], radial, radial)
        covariance += (2 if m else 1) * np.outer(multipole, multipole.conj()).real * overlap
        turned *= direction
    return covariance


def _convergence_power(galaxies: Galaxies, parts: list[Ints], weight: Floats) -> Floats:
    """P_κ(ℓ) between the sources of each pair of parts, (part, part, ℓ), by Limber's approximation."""
    with resources.files(__package__).joinpath("line_of_sight.npz").open("rb") as file:
        table = dict(np.load(file))
    distance = table["distance"]
    lens_distance = np.interp(galaxies.cluster.redshift, table["redshift"], distance, left=distance[0])
    power = [
        np.exp(np.interp(_LOG_ELL - np.log(chi), table["log_k"], row, right=-np.inf))
        for chi, row in zip(distance, table["log_power"], strict=True)
    ]
    kernels = []
    for rows in parts:
        rows = rows[:: len(rows) // _SAMPLED_GALAXIES + 1]
        rule = galaxies.efficiencies[rows]
        share, edges = np.histogram(rule.beta, 200, (0, 1), weights=rule.weight * weight[rows, None])
        # β = 1 − χ_lens / χ_source gives each source's distance. Foreground ones are put at the lens.
        inverse_distance = (1 - (edges[1:] + edges[:-1]) / 2) / lens_distance
        kernels.append((1 - np.outer(distance, inverse_distance)).clip(0) @ share / share.sum())
    return np.asarray(
        np.einsum("pc,qc,c,cl->pql", kernels, kernels, np.gradient(distance), power, optimize=True)
    )
