"""The posterior of a halo by quadrature, for a likelihood that is cheap."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from cosmotension.clusters.priors import HaloPrior
from cosmotension.core.arrays import Floats

HaloFunction = Callable[[Floats, Floats], Floats]
"""log L at each log10 mass and concentration."""

NEGLIGIBLE = 20.0  # this far below the peak there is no posterior mass
_GOLDEN = (np.sqrt(5) - 1) / 2


class Lattice(NamedTuple):
    """Halos spread evenly over the part of a flat prior that matters, with their posterior weights."""

    log10_mass: Floats
    concentration: Floats
    weights: Floats
    log_z: float

    @classmethod
    def of(cls, log_l: HaloFunction, prior: HaloPrior, size: int = 2500) -> "Lattice":
        """A golden-ratio lattice of `size` points, which closes in on the posterior."""
        unit = np.column_stack([(np.arange(size) + 0.5) / size, (np.arange(size) * _GOLDEN + 0.5) % 1])
        limits = np.array([prior.mass_range, np.log(prior.concentration_range)]).T
        box = limits
        while True:
            sides = box[1] - box[0]
            points = box[0] + sides * unit
            halos = points[:, 0], np.exp(points[:, 1])
            values = log_l(*halos)
            held, margin = points[values > values.max() - NEGLIGIBLE], 2 * sides / np.sqrt(size)
            box = np.clip([held.min(axis=0) - margin, held.max(axis=0) + margin], *limits)
            if np.prod(box[1] - box[0]) > sides.prod() / 2:
                total = logsumexp(values)
                volume = np.prod(sides / (limits[1] - limits[0])) / size
                return cls(*halos, np.exp(values - total), float(total + np.log(volume)))

    @property
    def peak(self) -> tuple[float, float]:
        """The best halo."""
        best = self.weights.argmax()
        return float(self.log10_mass[best]), float(self.concentration[best])


def best_halo(log_l: HaloFunction, prior: HaloPrior) -> dict[str, float]:
    """The peak of a likelihood within the prior's limits: a lattice's best point, polished."""
    mass, concentration = Lattice.of(log_l, prior).peak
    best = minimize(
        lambda x: -log_l(x[:1], np.exp(x[1:]))[0],
        [mass, np.log(concentration)],
        method="L-BFGS-B",
        options={"ftol": 0, "eps": 1e-5},
        bounds=[prior.mass_range, np.log(prior.concentration_range)],
    ).x
    return {"log10_mass": float(best[0]), "concentration": float(np.exp(best[1]))}
