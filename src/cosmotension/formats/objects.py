"""Other programs' results in memory, known by the package of their class, which is never imported here."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.formats import anesthetic, emcee, getdist, nautilus
from cosmotension.formats.arrays import named_columns
from cosmotension.formats.dead_points import rebuilt
from cosmotension.formats.facts import Facts
from cosmotension.formats.text import parsing
from cosmotension.runs.run import Run


def from_object(source: object) -> Run:
    """The run that a sampler or its result holds."""
    for kind in type(source).__mro__:
        if (package := kind.__module__.partition(".")[0]) in _READERS:
            with parsing(f"this {type(source).__name__}", f"{package} result"):
                return _READERS[package](source).with_info(format=package)
    raise InputError(
        f"cannot read a {type(source).__name__}: give a path, or a result of {', '.join(_READERS)}. "
        "For arrays, use NestedRun or WeightedRun."
    )


def _dynesty(source: Any) -> Run:
    results = source if hasattr(source, "logl") else source.results
    samples, names = named_columns(results.samples)
    log_l = np.asarray(results.logl, dtype=float)
    dynamic = "samples_n" in set(results.keys())
    if not dynamic and len(log_l) < results.niter + results.nlive:
        raise InputError("this dynesty run lacks its final live points. Call add_final_live() first.")
    facts = Facts(names=names, from_nested_sampler=True)
    facts.set_evidence(results.logz[-1], results.logzerr[-1])
    posterior = facts.weighted_run(log_l, np.exp(results.logwt - results.logwt.max()), samples)
    # dynesty treats plateaus and zero likelihood in its own way, which the live count does not show.
    return rebuilt(posterior, results.samples_n if dynamic else results.nlive, facts)


def _blackjax(source: Any) -> Run:
    """What `blackjax.ns.utils.finalise` returns."""
    particles = source.particles
    points, scores = (
        (particles.position, particles) if hasattr(particles, "position") else (particles, source)
    )
    samples, names = named_columns(points)
    return Facts(names=names).nested_run(scores.loglikelihood, scores.loglikelihood_birth, samples)


_READERS: dict[str, Callable[[Any], Run]] = {
    "anesthetic": anesthetic.from_samples,
    "blackjax": _blackjax,
    "dynesty": _dynesty,
    "emcee": emcee.from_sampler,
    "getdist": getdist.from_samples,
    "nautilus": nautilus.from_sampler,
}
