"""Other programs' results in memory, known by the package of their class, which is never imported here."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.formats import anesthetic, emcee, nautilus
from cosmotension.formats.arrays import named_columns
from cosmotension.formats.chains import consecutive, looks_nested, markov_run
from cosmotension.formats.companions import Names, evidence, prior_from_limits
from cosmotension.formats.dead_points import as_nested, described, rebuilt
from cosmotension.formats.getdist import PRIORS_LEFT_IN, likelihood_terms
from cosmotension.formats.text import understood
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun


def from_object(source: object, burn_in: float | None) -> Run:
    for kind in type(source).__mro__:
        if (package := kind.__module__.partition(".")[0]) in _READERS:
            with understood(f"this {type(source).__name__}", f"{package} result"):
                return _READERS[package](source, burn_in).with_info(format=package)
    raise InputError(
        f"cannot read a {type(source).__name__}: give a path, or a result of {', '.join(_READERS)}. "
        "For arrays, use NestedRun or WeightedRun."
    )


def _dynesty(source: Any, burn_in: float | None) -> Run:
    results = source if hasattr(source, "logl") else source.results
    samples, names = named_columns(results.samples)
    log_l = np.asarray(results.logl, dtype=float)
    dynamic = "samples_n" in set(results.keys())
    if not dynamic and len(log_l) < results.niter + results.nlive:
        raise InputError("this dynesty run lacks its final live points. Call add_final_live() first.")
    posterior = WeightedRun(
        log_l=log_l,
        weights=np.exp(results.logwt - results.logwt.max()),
        samples=samples,
        names=names,
        info=as_nested(RunInfo(logged_log_z=evidence(results.logz[-1], results.logzerr[-1]))),
        independent=True,
    )
    # dynesty treats plateaus and zero likelihood in its own way, which the live count does not show.
    return rebuilt(posterior, results.samples_n if dynamic else results.nlive)


def _blackjax(source: Any, burn_in: float | None) -> Run:
    """What `blackjax.ns.utils.finalise` returns."""
    particles = source.particles
    points, scores = (
        (particles.position, particles) if hasattr(particles, "position") else (particles, source)
    )
    samples, names = named_columns(points)
    births = np.asarray(scores.loglikelihood_birth, dtype=float)
    return NestedRun(log_l=scores.loglikelihood, log_l_birth=births, samples=samples, names=names)


def _getdist(source: Any, burn_in: float | None) -> Run:
    if source.loglikes is None:
        raise InputError("these GetDist samples have no loglikes, which every statistic needs.")
    if source.properties and source.properties.float("temperature", 1) != 1:
        raise InputError("these GetDist samples are tempered. Call their cool() first.")
    parameters = source.paramNames.names
    names = Names(
        tuple(each.name for each in parameters),
        tuple(each.name for each in parameters if not each.isDerived),
        {each.name: each.label for each in parameters if each.label},
    )
    samples, weights = np.array(source.samples, dtype=float), np.array(source.weights, dtype=float)
    a, term, b = likelihood_terms(names.all)
    log_l = a * source.loglikes + (b * samples[:, names.all.index(term)] if term else 0)
    limits = {name: (source.ranges.getLower(name), source.ranges.getUpper(name)) for name in names.all}
    prior = prior_from_limits(limits, names)
    info = RunInfo(warnings=() if term else (PRIORS_LEFT_IN,)).with_prior(
        stated=prior, limits_only=bool(prior)
    )
    info = described(info, names)
    if source.sampler != "mcmc" or looks_nested(log_l, weights):
        return WeightedRun(
            log_l=log_l, weights=weights, samples=samples, names=names.all, info=info, independent=True
        )
    offsets = [0, len(log_l)] if source.chain_offsets is None else source.chain_offsets
    chains = consecutive(np.diff(offsets).tolist() if offsets[-1] == len(log_l) else [len(log_l)])
    return markov_run(
        log_l, weights, chains, samples=lambda: samples, names=names.all, info=info, burn_in=burn_in
    )


_READERS: dict[str, Callable[[Any, float | None], Run]] = {
    "anesthetic": anesthetic.from_samples,
    "blackjax": _blackjax,
    "dynesty": _dynesty,
    "emcee": emcee.from_sampler,
    "getdist": _getdist,
    "nautilus": nautilus.from_sampler,
}
