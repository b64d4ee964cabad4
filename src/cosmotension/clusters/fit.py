"""A cluster's mass from a shape catalogue, with the tension statistics as its test of systematics."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from cosmotension.clusters.catalogue.read import Catalogue
from cosmotension.clusters.dataset import CONCENTRATION_RANGE, MASS_RANGE, halo_prior
from cosmotension.clusters.dilution import CORE, concentration_deficit, member_excess
from cosmotension.clusters.free_likelihood import centre_prior, population_prior
from cosmotension.clusters.galaxies import Sources, select_sources
from cosmotension.clusters.halos import Cluster
from cosmotension.clusters.handedness import DECISIVE, Handedness, choose_handedness, choose_north, surface_of
from cosmotension.clusters.interpolation import Surface
from cosmotension.clusters.redshifts import SourceRedshift
from cosmotension.clusters.scatter import e_rms_of
from cosmotension.clusters.shear_profile import NullTest, ShearProfile, null_test, shear_profile
from cosmotension.clusters.splits import splits_of
from cosmotension.core.dataset import Dataset
from cosmotension.core.estimate import Estimate, Posterior
from cosmotension.lensing.populations import Population
from cosmotension.runs.run import Run
from cosmotension.sampling.sample import sample
from cosmotension.tension.compare import compare
from cosmotension.tension.comparison import Comparison

LIVE_POINTS = 200  # refinement, not the live count, sets the errors
_LABELS = {
    "log10_mass": r"\log_{10} M / M_\odot",
    "concentration": "c",
    "offset_east": r"\mathrm{east\ (arcmin)}",
    "offset_north": r"\mathrm{north\ (arcmin)}",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(Comparison):
    """A comparison between the two parts of a split."""

    split: str


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ClusterFit:
    """The fit to all galaxies. `log_bayes_factor` is log Z less the log-likelihood of no lens."""

    log10_mass: Posterior
    concentration: Posterior
    mass_definition: str
    log_z: Estimate
    log_bayes_factor: Estimate
    parameters: Mapping[str, Posterior]
    handedness: Handedness
    cross_shear: NullTest
    member_excess: Estimate | None
    shear_profile: ShearProfile
    checks: tuple[Check, ...]
    run: Run
    sources: Sources
    warnings: tuple[str, ...] = ()
    alternative: "ClusterFit | None" = None
    """The fit with the other handedness, where the data cannot tell."""

    @property
    def is_detected(self) -> bool:
        return self.log_bayes_factor.value > DECISIVE

    @property
    def upper_limit(self) -> float:
        """The mass that 95% of the posterior lies below."""
        best = self.run.posterior
        return float(10 ** np.quantile(best["log10_mass"], 0.95, weights=best.weights, method="inverted_cdf"))

    def __repr__(self) -> str:
        checks = ", ".join(f"{check.split}: {check.verdict}" for check in self.checks)
        values = f"log10 M{self.mass_definition} = {self.log10_mass}, c = {self.concentration}"
        return f"ClusterFit({values}; {checks or 'no checks'})" + "".join(
            f"\n  warning: {each}" for each in self.warnings
        )


def fit_cluster(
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
    mass_range: tuple[float, float] = MASS_RANGE,
    concentration_range: tuple[float, float] = CONCENTRATION_RANGE,
    checks: bool = True,
    seed: int = 0,
    progress: bool = True,
) -> ClusterFit:
    """Fit a halo to every galaxy's shape, and ask whether parts of the catalogue agree.

    radii: in arcmin; by default 0.3 to 3 Mpc.
    source_redshift: one redshift, a pair of arrays (z, n) or their file, in place of the catalogue's.
    population: by default from the column e_rms, or else fitted.
    handedness: "west" or "east", where x points when y points north. By default the evidence chooses.
    free_centre: the width in arcmin of a Gaussian prior on the centre. The checks keep it fixed.
    free_population: sample the population's parameters too. The checks keep them fixed.
    checks: False leaves out the splits, and about half the time.
    """
    halo, centre = halo_prior(mass_range, concentration_range), centre_prior(free_centre)
    sources = select_sources(
        catalogue, cluster, radii=radii, source_redshift=source_redshift, population=population, method=method
    )
    sources = choose_north(sources)
    if free_population:
        population_prior(sources.population)  # refuses early what cannot be free
    splits, notes = splits_of(sources) if checks else ([], [])
    samples = np.array([np.ones(len(sources), bool), *(p for s in splits for p in (s.first, ~s.first))])
    chosen, ready = choose_handedness(sources, halo, handedness, samples)
    unlensed = sources.unlensed_log_likelihood()

    def run_of(surface: Surface, k: int, label: str) -> Run:
        dataset = Dataset(partial(surface.log_likelihood, k))
        run = sample(dataset, halo, nlive=LIVE_POINTS, seed=seed * 64 + k, progress=False)
        # A surface is exact only near its posterior, so its values at the probe points do not identify it.
        return run.with_info(label=label, labels=_LABELS, problem=replace(run.problem, probe_rows=()))

    def fit(handedness: Handedness, surface: Surface | None = None) -> ClusterFit:
        turned = sources.with_handedness(handedness.name)
        surface = surface or surface_of(turned, samples, halo)
        run = whole = run_of(surface, 0, "all galaxies")
        made = []
        for k, split in enumerate(splits):
            parts = (run_of(surface, 2 * k + side, label) for side, label in enumerate(split.labels, 1))
            found = compare(*parts, joint=whole, seed=seed)
            made.append(Check(**{f.name: getattr(found, f.name) for f in fields(found)}, split=split.name))
        no_lens = unlensed
        if free_centre or free_population:
            from cosmotension.clusters.free_fit import free_run, no_lens_evidence

            prior = halo.extended(centre)
            run = free_run(turned, prior, whole, population=free_population, seed=seed, progress=progress)
            run = run.with_info(label="all galaxies", labels=_LABELS)
            no_lens = no_lens_evidence(turned, seed) if free_population else unlensed
        stats, posterior = run.stats(seed=seed), run.posterior
        assert stats.log_z is not None
        drawn = np.random.default_rng(seed).choice(len(posterior), 300, p=posterior.weights)
        profile = shear_profile(turned, posterior["log10_mass"][drawn], posterior["concentration"][drawn])
        return ClusterFit(
            log10_mass=run.parameters["log10_mass"],
            concentration=run.parameters["concentration"],
            mass_definition=cluster.mass_definition,
            log_z=stats.log_z,
            log_bayes_factor=Estimate(stats.log_z.value - no_lens, stats.log_z.error),
            parameters=run.parameters,
            handedness=handedness,
            cross_shear=null_test(turned, profile),
            member_excess=member_excess(turned),
            shear_profile=profile,
            checks=tuple(made),
            run=run,
            sources=turned,
            warnings=stats.warnings,
        )

    result = fit(chosen, ready)
    if chosen.basis == "undecided":
        result = replace(result, alternative=fit(Handedness(chosen.other, chosen.basis, -chosen.log_odds)))
    doubts = _doubts(result, mass_range, concentration_range)
    return replace(result, warnings=(*catalogue.warnings, *notes, *result.warnings, *doubts))


def _doubts(
    fit: ClusterFit, masses: tuple[float, float], concentrations: tuple[float, float]
) -> Iterator[str]:
    sources, posterior = fit.sources, fit.run.posterior
    if other := fit.alternative:
        yield (
            f"the data cannot tell the handedness (log odds {fit.handedness.log_odds:.1f}), so both results "
            f"are given: log10 M is {fit.log10_mass} if x points {fit.handedness.name}, and "
            f"{other.log10_mass} if {other.handedness.name}. State it with --handedness."
        )
    detected = fit.is_detected
    if not detected:
        yield (
            f"no lens is clearly detected (log Bayes factor {fit.log_bayes_factor.value:.1f}): the mass "
            "depends on the prior, and is best read as an upper limit. Check the position."
        )
    for name, values, (low, high), option in (
        ("mass", posterior["log10_mass"], masses, "--mass-range"),
        (
            "concentration",
            np.log(posterior["concentration"]),
            np.log(concentrations),
            "--concentration-range",
        ),
    ):
        edge = 0.03 * (high - low)
        if detected and posterior.weights[(values < low + edge) | (values > high - edge)].sum() > 0.1:
            yield f"the {name} presses against the edge of its prior: widen {option}."
    if (excess := fit.member_excess) and excess.value > max(0.1, 3 * (excess.error or 0)):
        yield (
            f"sources are {excess.value:.0%} denser within {CORE} Mpc than outside: cluster members among "
            "them would dilute the shear. Cut them, or raise the inner radius."
        )
    if detected and concentration_deficit(sources, posterior["concentration"], posterior.weights) > 2:
        yield (
            f"the concentration, {fit.concentration}, is low for a cluster: members may dilute the inner "
            "shear, or the centre may be wrong."
        )
    if fit.cross_shear.p < 0.01:
        yield f"the cross shear is not zero (p = {fit.cross_shear.p:.1g}): suspect the PSF model or the axes."
    if sources.catalogue.convention == "chi" and "noise" not in sources.catalogue:
        yield "with χ the mass depends on how much scatter is noise, which was fitted: give a noise column."
    if sources.catalogue.convention_assumed and np.median(e_rms_of(sources.population)) > 0.35:
        yield (
            "the shapes are taken as ε, but are as wide as real galaxies' distortions χ, for which the mass "
            "would be much lower. State --convention."
        )
