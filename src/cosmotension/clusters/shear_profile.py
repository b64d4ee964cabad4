"""Weighted means of the shear: the profile that is plotted, and the cross-shear null test."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from cosmotension.clusters import tuning
from cosmotension.clusters.galaxies import Galaxies
from cosmotension.core.arrays import Bools, Complexes, Floats, Ints

_GALAXIES_PER_BIN = 300  # enough for the mean of the model


@dataclass(frozen=True, eq=False)
class ShearProfile:
    """Means in radial bins. `model` is the posterior's 16th, 50th and 84th percentiles, (3, bins)."""

    radius: Floats
    tangential: Floats
    cross: Floats
    error: Floats
    model: Floats


@dataclass(frozen=True)
class NullTest:
    """A lens makes no cross shear. `p` combines its lens-shaped amplitude, in σ, with χ² over the bins."""

    amplitude: float
    chi2: float
    bins: int
    p: float


def amplitude(galaxies: Galaxies) -> complex:
    """The tangential + i cross signal with the shape of a typical cluster's, in standard deviations."""
    shear, weight = galaxies.linear_shears()
    template = galaxies.beta * galaxies.cluster.kappa_gamma(galaxies.radius, *tuning.TYPICAL_HALO)[1]
    terms = weight * template * shear
    return complex(terms.sum() / np.sqrt(np.sum(abs(terms) ** 2) / 2))


def shear_profile(galaxies: Galaxies, log10_mass: Floats, concentration: Floats) -> ShearProfile:
    """The binned shear, beside that of some halos drawn from the posterior for the same galaxies."""
    bins, weight, shear, error = _binned(galaxies)
    few = np.concatenate([rows[:: len(rows) // _GALAXIES_PER_BIN + 1] for rows in _members(bins, weight > 0)])
    g = galaxies.mean_shear(few, log10_mass[:, None], concentration[:, None])
    models = [_means(bins[few], weight[few], each) for each in g]
    return ShearProfile(
        radius=_means(bins, weight, galaxies.radius),
        tangential=shear.real,
        cross=shear.imag,
        error=error,
        model=np.quantile(models, [0.16, 0.5, 0.84], axis=0),
    )


def null_test(galaxies: Galaxies) -> NullTest:
    """Whether the cross shear is consistent with zero. The line of sight adds none to a whole ring."""
    *_, shear, error = _binned(galaxies)
    cross, chi2 = amplitude(galaxies).imag, float(np.sum((shear.imag / error) ** 2))
    smaller = min(chdtrc(1, cross**2), chdtrc(len(error), chi2))
    return NullTest(cross, chi2, len(error), float(smaller * (2 - smaller)))  # Šidák's rule for two tests


def _binned(galaxies: Galaxies) -> tuple[Ints, Floats, Complexes, Floats]:
    """Each galaxy's bin and weight; and each bin's tangential + i cross shear, with its shape noise."""
    shear, precision = galaxies.linear_shears()
    bins, weight = _bins(galaxies.radius, galaxies.beta > tuning.LENSED), precision * galaxies.beta
    mean = _means(bins, weight, shear.real) + 1j * _means(bins, weight, shear.imag)
    squares = abs(shear - mean[bins]) ** 2 / 2
    return bins, weight, mean, np.sqrt(_means(bins, weight, weight * squares) / np.bincount(bins, weight))


def _means(bins: Ints, weight: Floats, values: Floats) -> Floats:
    return np.asarray(np.bincount(bins, weight * values) / np.bincount(bins, weight))


def _bins(radius: Floats, lensed: Bools, most: int = 10, fewest: int = 40) -> Ints:
    """Bins even in log R, merged outwards until each has enough lensed galaxies for a Gaussian mean."""
    ordered = np.sort(radius[lensed])
    edges, below = [], 0
    for edge in np.geomspace(ordered[0], ordered[-1], most + 1)[1:-1]:
        count = int(np.searchsorted(ordered, edge))
        if count - below >= fewest and len(ordered) - count >= fewest:
            edges.append(edge)
            below = count
    return np.searchsorted(edges, radius, side="right").astype(np.int64)


def _members(bins: Ints, usable: Bools) -> list[Ints]:
    return [np.flatnonzero((bins == k) & usable) for k in range(bins.max() + 1)]
