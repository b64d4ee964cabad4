"""A shape catalogue as a `Dataset`, so that a study can compare its mass with others."""

import warnings

from cosmotension.clusters.catalogue.catalogue import Catalogue
from cosmotension.clusters.doubts import convention_caveats, diagnose
from cosmotension.clusters.halos import Cluster
from cosmotension.clusters.handedness import choose_handedness, choose_north
from cosmotension.clusters.likelihood import ClusterLikelihood
from cosmotension.clusters.priors import HaloPrior, centre_prior
from cosmotension.clusters.redshifts import SourceRedshift
from cosmotension.clusters.selection import select_galaxies
from cosmotension.core.dataset import Dataset
from cosmotension.core.errors import InputError
from cosmotension.core.notes import Note
from cosmotension.lensing.populations import Population


def cluster_dataset(
    catalogue: Catalogue,
    cluster: Cluster,
    *,
    radii: tuple[float, float] | None = None,
    source_redshift: SourceRedshift | None = None,
    population: Population | None = None,
    method: str | None = None,
    handedness: str | None = None,
    free_centre: float | None = None,
    free_population: bool = False,
    line_of_sight: bool = True,
    concentration_prior: str | None = None,
) -> Dataset:
    """The likelihood of `log10_mass` and `concentration`, with default priors that a shared prior overrides.

    The arguments are those of `fit_cluster`, and so are the checks, apart from the splits. Each doubt is
    issued as a Python warning, and is carried by every run of the dataset.

    Returns:
        A dataset whose prior also derives `log10_m200c`, `log10_m500c` and `log10_m200m`.

    Raises:
        InputError: Where `fit_cluster` does; or if neither the user nor the data settle the handedness or
            the convention.
    """
    prior = HaloPrior(cluster, relation=concentration_prior)
    centre_prior(free_centre)  # refuses a wrong width before any work
    galaxies = select_galaxies(
        catalogue,
        cluster,
        radii=radii,
        source_redshift=source_redshift,
        population=population,
        method=method,
        free_population=free_population,
    )
    galaxies = choose_north(galaxies)
    convention_caveats(galaxies, is_strict=True)
    chosen, peak = choose_handedness(galaxies, prior, handedness)
    if chosen.basis == "undecided":
        raise InputError(
            f"{catalogue.source} has too weak a signal to tell its handedness: "
            "state handedness='west' or 'east', for where x points when y points north."
        )
    likelihood = ClusterLikelihood(
        peak, prior, line_of_sight=line_of_sight, free_centre=free_centre, free_population=free_population
    )
    diagnosis = diagnose(likelihood)
    notes = (*galaxies.catalogue.warnings, *diagnosis.caveats, *diagnosis.warnings)
    if not diagnosis.is_detected:
        notes += (Note("no-detection", "no lens is clearly detected, so the mass depends on the prior."),)
    for note in notes:
        warnings.warn(UserWarning(note.about(catalogue.source)), stacklevel=2)
    name = f"cluster shapes with x pointing {chosen.name}"
    return Dataset(likelihood, prior=likelihood.prior, name=name, warnings=notes)
