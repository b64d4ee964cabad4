"""Weighted means of the shear: the profile that is plotted, and the cross-shear null test."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from cosmotension.clusters.galaxies import Sources
from cosmotension.core.arrays import Floats, Ints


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


def amplitude(sources: Sources) -> complex:
    """The tangential + i cross signal with the shape of a typical cluster's, in standard deviations."""
    shear, weight = sources.linear_shears()
    template = sources.rule.moment(1) * sources.cluster.kappa_gamma(sources.radius, 14.8, 4.0)[1]
    terms = weight * template * shear
    return complex(terms.sum() / np.sqrt(np.sum(abs(terms) ** 2) / 2))


def shear_profile(sources: Sources, log10_mass: Floats, concentration: Floats) -> ShearProfile:
    """The binned shear, beside that of some halos drawn from the posterior for the same galaxies."""
    shear, precision = sources.linear_shears()
    beta = sources.rule.moment(1)
    weight, bins = precision * beta, _bins(sources.radius, beta > 1e-3)
    total = np.bincount(bins, weight)

    def mean(values: Floats) -> Floats:
        return np.asarray(np.bincount(bins, weight * values) / total)

    # Seitz & Schneider (1997): ⟨g⟩ ≈ ⟨β⟩γ / (1 − κ ⟨β²⟩/⟨β⟩). A few thousand galaxies give a bin's mean.
    few = np.concatenate([rows[:: len(rows) // 300 + 1] for rows in _members(bins, weight > 0)])
    kappa, gamma = sources.cluster.kappa_gamma(
        sources.radius[few], log10_mass[:, None], concentration[:, None]
    )
    g = beta[few] * gamma / (1 - kappa * sources.rule[few].moment(2) / beta[few])
    g = np.where(abs(g) > 1, 1 / np.where(g, g, 1), g)
    models = [np.bincount(bins[few], weight[few] * each) / np.bincount(bins[few], weight[few]) for each in g]
    tangential = mean(shear.real)
    residual = abs(shear - tangential[bins]) ** 2 / 2
    return ShearProfile(
        radius=mean(sources.radius),
        tangential=tangential,
        cross=mean(shear.imag),
        error=np.sqrt(mean(weight * residual) / total),
        model=np.quantile(models, [0.16, 0.5, 0.84], axis=0),
    )


def null_test(sources: Sources, profile: ShearProfile) -> NullTest:
    cross = amplitude(sources).imag
    chi2, bins = float(np.sum((profile.cross / profile.error) ** 2)), len(profile.cross)
    smaller = min(chdtrc(1, cross**2), chdtrc(bins, chi2))
    return NullTest(cross, chi2, bins, float(smaller * (2 - smaller)))  # Šidák's rule for two tests


def _bins(radius: Floats, lensed: np.ndarray, most: int = 10, fewest: int = 40) -> Ints:
    """Bins even in log R, merged outwards until each has enough lensed galaxies for a Gaussian mean."""
    ordered = np.sort(radius[lensed])
    edges, below = [], 0
    for edge in np.geomspace(ordered[0], ordered[-1], most + 1)[1:-1]:
        count = int(np.searchsorted(ordered, edge))
        if count - below >= fewest and len(ordered) - count >= fewest:
            edges.append(edge)
            below = count
    return np.searchsorted(edges, radius, side="right").astype(np.int64)


def _members(bins: Ints, usable: np.ndarray) -> list[Ints]:
    return [np.flatnonzero((bins == k) & usable) for k in range(bins.max() + 1)]
