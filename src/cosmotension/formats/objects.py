"""Other programs' results in memory, known by the package of their class, which is never imported here."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.notes import Note
from cosmotension.formats import anesthetic, arviz, bilby, emcee, getdist, nautilus
from cosmotension.formats.arrays import from_array, from_arrays, named_columns
from cosmotension.formats.dead_points import rebuilt
from cosmotension.formats.facts import Facts
from cosmotension.formats.reweighted import with_likelihood
from cosmotension.formats.text import parsing
from cosmotension.runs.run import Run


def from_object(source: object, columns: Sequence[str] | None = None) -> Run:
    """The run that a sampler, its result or a table holds. `columns` states the names of a table's."""
    packages = (kind.__module__.partition(".")[0] for kind in type(source).__mro__)
    package = next((package for package in packages if package in _READERS), "table")
    if columns and package != "table":
        raise InputError(f"this {package} result has its own log L, so give names for its parameters alone.")
    with parsing(f"this {type(source).__name__}", "table" if package == "table" else f"{package} result"):
        run = _READERS[package](source) if package in _READERS else _table(source, columns)
    return run.with_info(format=package)


def _table(source: Any, columns: Sequence[str] | None) -> Run:
    if isinstance(source, np.ndarray):
        return from_array(source, columns)
    if isinstance(source, Mapping) and "weighted_samples" in source:
        return _ultranest(source)
    if isinstance(source, Mapping):
        return from_arrays(source, names=columns)
    # Arrow's and Astropy's tables use `columns` for the data themselves.
    for attribute in ("column_names", "colnames", "columns"):
        if hasattr(source, attribute):
            return from_arrays({name: source[name] for name in getattr(source, attribute)}, names=columns)
    raise InputError(
        f"cannot read a {type(source).__name__}: give a path, a table, or a result of {', '.join(_READERS)}. "
        "For separate arrays, use NestedRun or WeightedRun."
    )


def _dynesty(source: Any) -> Run:
    results = source if hasattr(source, "logl") else source.results
    samples, names = named_columns(results.samples)
    log_l = np.asarray(results.logl, dtype=float)
    dynamic = "samples_n" in set(results.keys())
    if not dynamic and len(log_l) < results.niter + results.nlive:
        raise InputError("this dynesty run lacks its final live points. Call add_final_live() first.")
    # `reweight_run` changes the weights and the evidence, but leaves log L as it was.
    log_weights = _trapezia(log_l, results.logvol)
    counted = (log_weights > log_weights.max() - 700) & (np.arange(len(log_l)) > 0)
    log_ratio = np.where(counted, results.logwt, 0) - np.where(counted, log_weights, 0)
    is_reweighted = np.abs(log_ratio).max() > 1e-6
    log_z = np.logaddexp.reduce(log_weights) if is_reweighted else results.logz[-1]
    facts = Facts(names=names, from_nested_sampler=True)
    facts.set_evidence(log_z, results.logzerr[-1])
    posterior = facts.weighted_run(log_l, np.exp(log_weights - log_weights.max()), samples)
    # dynesty treats plateaus and zero likelihood in its own way, which the live count does not show.
    run = rebuilt(posterior, results.samples_n if dynamic else results.nlive, facts)
    if not is_reweighted:
        return run
    text = "dynesty reweighted this run, which is taken as a change of the likelihood and not of the prior."
    return with_likelihood(run, log_l + log_ratio, log_ratio, Note("reweighted-likelihood", text))


def _trapezia(log_l: Floats, log_x: Floats) -> Floats:
    """dynesty's log weights: the mean of a point's likelihood and the last, times the volume between them."""
    log_x_before = np.append(0, log_x[:-1])
    with np.errstate(divide="ignore"):
        log_width = log_x_before + np.log(-np.expm1(log_x - log_x_before))
    return np.asarray(np.logaddexp(log_l, np.append(-np.inf, log_l[:-1])) - np.log(2) + log_width)


def _blackjax(source: Any) -> Run:
    """What `blackjax.ns.utils.finalise` returns."""
    particles = source.particles
    points, scores = (
        (particles.position, particles) if hasattr(particles, "position") else (particles, source)
    )
    samples, names = named_columns(points)
    return Facts(names=names).nested_run(scores.loglikelihood, scores.loglikelihood_birth, samples)


def _ultranest(source: Any) -> Run:
    """A sampler that has run, or the dictionary that its `run` returns."""
    results = source if isinstance(source, Mapping) else source.results
    points = results["weighted_samples"]
    facts = Facts(names=tuple(results["paramnames"]), from_nested_sampler=True)
    facts.sampled = facts.names[: points["upoints"].shape[1]]
    facts.set_evidence(results["logz"], results["logzerr"])
    return facts.weighted_run(points["logl"], points["weights"], points["points"])


def _pocomc(source: Any) -> Run:
    """By default pocoMC trims off the least weights, and with them the tail of log L that d depends on."""
    points, weights, log_l, _ = source.posterior(trim_importance_weights=False)
    samples, names = named_columns(points)
    facts = Facts(names=names)
    facts.set_evidence(*source.evidence())
    return facts.weighted_run(log_l, weights, samples)


def _cobaya(source: Any) -> Run:
    """A `SampleCollection`, or a sampler that has one."""
    points = source if hasattr(source, "sampled_params") else source.products()["sample"]
    labels, aliases = (getattr(points, name, None) or {} for name in ("_cached_labels", "_cached_renames"))
    facts = Facts(program="cobaya", sampled=tuple(points.sampled_params), labels=dict(labels))
    facts.renames = {name: tuple(np.atleast_1d(each).tolist()) for name, each in aliases.items() if each}
    facts.from_nested_sampler = points.sample_type == "nested"
    return from_arrays(points.data, facts)


_READERS: dict[str, Callable[[Any], Run]] = {
    "anesthetic": anesthetic.from_samples,
    "arviz": arviz.from_inference_data,
    "bilby": bilby.from_result,
    "blackjax": _blackjax,
    "cobaya": _cobaya,
    "dynesty": _dynesty,
    "emcee": emcee.from_sampler,
    "getdist": getdist.from_samples,
    "nautilus": nautilus.from_sampler,
    "pocomc": _pocomc,
    "ultranest": _ultranest,
    "xarray": arviz.from_inference_data,
}
