"""The priors on a halo, its centre and its sources' population."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import ndtr

from cosmotension.clusters import tuning
from cosmotension.clusters.concentration import median_concentration
from cosmotension.clusters.halos import Cluster
from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import LogUniform, Normal, Uniform
from cosmotension.core.errors import InputError
from cosmotension.core.parameters import Columns, Derived
from cosmotension.core.prior import Prior
from cosmotension.lensing.populations import BETA_RANGE, BetaPopulation, GaussianPopulation, Population

OFFSETS = ("offset_east", "offset_north")
MASS_DEFINITIONS = ("200c", "500c", "200m")


@dataclass(frozen=True, eq=False)
class HaloPrior:
    """Uniform in log10 M and in ln c; or, within the same range, log-normal in c about a published c(M).

    Attributes:
        cluster: The lens, whose redshift and mass definition the relation is for.
        mass_range: The limits on log10 of the mass in solar masses.
        concentration_range: The limits on the concentration.
        relation: The name of the concentration–mass relation, if there is one.
    """

    cluster: Cluster
    mass_range: tuple[float, float] = tuning.MASS_RANGE
    concentration_range: tuple[float, float] = tuning.CONCENTRATION_RANGE
    relation: str | None = None

    def __post_init__(self) -> None:
        masses, concentrations = self.mass_range, self.concentration_range
        if not 8 <= masses[0] < masses[1] <= 17:
            raise InputError(f"the mass range is in log10 solar masses, rising within 8 to 17, not {masses}.")
        if not 0.1 <= concentrations[0] < concentrations[1] <= 100:
            raise InputError(f"the concentration range must rise within 0.1 to 100, not {concentrations}.")
        self.log_relation(np.array(masses), np.array(concentrations))  # refuses a wrong name before any work

    @property
    def flat(self) -> Prior:
        """The prior without the relation, which `log_relation` supplies as a factor."""
        mass, concentration = Uniform(*self.mass_range), LogUniform(*self.concentration_range)
        return Prior({"log10_mass": mass, "concentration": concentration})

    @property
    def wider(self) -> "HaloPrior":
        """The prior with every limit moved outwards by a factor of about 3, to learn whether they matter."""
        (lightest, heaviest), (lowest, highest) = self.mass_range, self.concentration_range
        return replace(
            self,
            mass_range=(max(lightest - 0.5, 8), min(heaviest + 0.5, 17)),
            concentration_range=(max(lowest / 3, 0.1), min(3 * highest, 100)),
        )

    @property
    def masses(self) -> Derived:
        """log10 of the mass under each standard definition, as `log10_m500c` and so on."""
        return {f"log10_m{name}": partial(_converted, self.cluster, name) for name in MASS_DEFINITIONS}

    def log_relation(self, log10_mass: Floats, concentration: Floats) -> Floats:
        """log p(c | M), less that of the flat prior."""
        if self.relation is None:
            return np.zeros(len(log10_mass))
        median, scatter = np.interp(log10_mass, *self._log_medians), tuning.CONCENTRATION_SCATTER
        low, high = np.log(self.concentration_range)
        share_inside = (ndtr((high - median) / scatter) - ndtr((low - median) / scatter)).clip(1e-300)
        normalisation = (high - low) / (math.sqrt(2 * math.pi) * scatter * share_inside)
        return np.asarray(np.log(normalisation) - ((np.log(concentration) - median) / scatter) ** 2 / 2)

    @cached_property
    def _log_medians(self) -> tuple[Floats, Floats]:
        log10_mass = np.linspace(*self.mass_range, 25)
        return log10_mass, np.log(median_concentration(self.cluster, str(self.relation), log10_mass))


def _converted(cluster: Cluster, definition: str, parameters: Columns) -> Floats:
    return cluster.converted(definition, parameters["log10_mass"], parameters["concentration"])


def centre_prior(sd: float | None) -> Prior:
    """The centre's offsets in arcmin, or nothing if it is fixed."""
    if sd is not None and (isinstance(sd, bool) or not 0 < sd <= 30):
        raise InputError(f"free_centre is the prior's width in arcmin, above 0 and at most 30, not {sd}.")
    return Prior({} if sd is None else dict.fromkeys(OFFSETS, Normal(0, sd)))


def population_parameters(population: Population | None) -> dict[str, float]:
    """The names and values of the parameters of a population that can be free."""
    if isinstance(population, BetaPopulation):
        return {"shape_alpha": population.alpha, "shape_beta": population.beta}
    if isinstance(population, GaussianPopulation) and not np.ndim(population.sigma):
        return {"shape_sigma": float(population.sigma)}
    raise InputError("only a Gaussian or Beta population that all galaxies share can be free.")


def population_at(values: Sequence[float]) -> Population:
    """The inverse of `population_parameters`."""
    return GaussianPopulation(values[0]) if len(values) == 1 else BetaPopulation(*values)


def population_prior(population: Population | None) -> Prior:
    """Log-uniform in each of the population's parameters."""
    limits = BETA_RANGE if isinstance(population, BetaPopulation) else tuning.SIGMA_RANGE
    return Prior(dict.fromkeys(population_parameters(population), LogUniform(*limits)))
