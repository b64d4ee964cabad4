"""A shape catalogue as a `Dataset`, so that a study can compare its mass with others."""

import warnings

from cosmotension.clusters.catalogue.read import Catalogue
from cosmotension.clusters.free_likelihood import FreeLikelihood, centre_prior, population_prior
from cosmotension.clusters.galaxies import select_sources
from cosmotension.clusters.halos import Cluster
from cosmotension.clusters.handedness import choose_handedness, choose_north
from cosmotension.clusters.likelihood import ClusterLikelihood
from cosmotension.clusters.redshifts import SourceRedshift
from cosmotension.core.dataset import Dataset
from cosmotension.core.distributions import LogUniform, Uniform
from cosmotension.core.errors import InputError
from cosmotension.core.prior import Prior
from cosmotension.lensing.populations import Population

MASS_RANGE = (13.0, 16.0)
CONCENTRATION_RANGE = (1.0, 20.0)


def halo_prior(
    mass_range: tuple[float, float] = MASS_RANGE,
    concentration_range: tuple[float, float] = CONCENTRATION_RANGE,
) -> Prior:
    """Uniform in log10 of the mass in solar masses, and in the logarithm of the concentration."""
    if not 8 <= mass_range[0] < mass_range[1] <= 17:
        raise InputError(f"the mass range is in log10 solar masses, rising within 8 to 17, not {mass_range}.")
    if not 0.1 <= concentration_range[0] < concentration_range[1] <= 100:
        raise InputError(f"the concentration range must rise within 0.1 to 100, not {concentration_range}.")
    return Prior({"log10_mass": Uniform(*mass_range), "concentration": LogUniform(*concentration_range)})


def cluster_dataset(
    catalogue: Catalogue,
    cluster: Cluster,
    *,
    radii: tuple[float, float] | None = None,
    source_redshift: SourceRedshift | None = None,
    population: Population | None = None,
    method: str = "exact",
    handedness: str | None = None,
    free_centre: float | None = None,
    free_population: bool = False,
) -> Dataset:
    """The likelihood of `log10_mass` and `concentration`, with default priors that a shared prior overrides.

    The options are those of `fit_cluster`. The handedness must be stated where the data cannot tell.
    """
    prior = halo_prior().extended(centre_prior(free_centre))
    sources = select_sources(
        catalogue, cluster, radii=radii, source_redshift=source_redshift, population=population, method=method
    )
    sources = choose_north(sources)
    chosen = choose_handedness(sources, prior, handedness)[0]
    if chosen.basis == "undecided":
        raise InputError(
            f"{catalogue.source} has too weak a signal to tell its handedness: "
            "state handedness='west' or 'east', for where x points when y points north."
        )
    sources, name = sources.with_handedness(chosen.name), f"cluster shapes with x pointing {chosen.name}"
    for note in catalogue.warnings:  # a Dataset has nowhere to keep them
        warnings.warn(f"{catalogue.source}: {note}", stacklevel=2)
    if free_population:
        prior = prior.extended(population_prior(sources.population))
    if free_population or free_centre:
        likelihood = FreeLikelihood(sources, centre=bool(free_centre), population=free_population)
        return Dataset(likelihood, prior=prior, name=name)
    return Dataset(ClusterLikelihood(sources), prior=prior, name=name)
