"""GetDist and CosmoMC: weight, −log posterior, parameters."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.formats.companions import read_paramnames, read_ranges
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Format, Root
from cosmotension.formats.rows import POSTERIOR_AS_LIKELIHOOD, Rows, consecutive, looks_nested
from cosmotension.formats.text import entries, number, parsing
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import are_counts

ENDINGS = (
    r"\.(txt|paramnames|ranges|properties\.ini|inputparams|minimum|likelihoods|covmat|margestats|likestats)",
    r"[_.]\d+\.(txt|log|chk|data)",
)
OWN_EXPORT = "log_l_column"
"""The property by which our exports say that their second column is −log L."""


def recognise(root: Root) -> bool:
    """Whether there are chain files with names beside them."""
    return bool((root.stated or root.find(".paramnames")) and root.chains())


def read(root: Root) -> Run:
    """Markov chains, or a weighted posterior that is known to follow GetDist's convention."""
    names_path, properties = root.find(".paramnames"), _properties(root)
    facts = read_paramnames(names_path) if names_path else Facts()
    terms: dict[str, int] = {
        name: 2 + facts.names.index(name) for name in ("chi2", "chi2_prior") if name in facts.names
    }
    rows = Rows.read(root.chains(), [0, 1, *terms.values()], facts)
    if names_path:
        rows.first.expect_width(2 + len(facts.names), names_path.name)
    else:
        facts.number_columns(rows.width - 2)
    is_export = OWN_EXPORT in properties
    log_l = _log_l(rows.log_l(1, -1), lambda name: rows.log_l(terms[name], -0.5), facts, is_export)
    weights = rows.weights()

    nested = looks_nested(log_l, weights)
    lone = not root.numbered() and not are_counts(weights) and not root.find(".ranges")
    if (nested or lone) and not root.stated and not is_export:
        raise InputError(
            f"{rows.first.path} could be a nested sampler's posterior, whose second column is −2 log L "
            f"(PolyChord, MultiNest), or GetDist's, where it is −log L. State which: polychord:{root}, "
            f"multinest:{root} or getdist:{root}"
        )
    if root.numbered() and (plain := root.find(".txt")):
        facts.warn("file-not-read", f"{plain} was not read, as the run has numbered chains.")
    with parsing(f"{root}.properties.ini", "properties file"):
        facts.set_evidence(*(number(properties.get(key, "nan")) for key in ("log_z", "log_z_error")))
    read_ranges(root, facts)
    independent = nested or properties.get("sampler") in ("nested", "uncorrelated")
    if not independent and properties.get("burn_removed", "F").upper().startswith("T"):
        facts.settings["burn_in"] = 0.0
    samples = rows.stored(range(2, rows.width))
    return facts.weighted_run(log_l, weights, samples, None if independent else rows.chain_per_file())


def from_samples(source: Any) -> Run:
    """The points of an `MCSamples`."""
    if source.loglikes is None:
        raise InputError("these GetDist samples have no loglikes, which every statistic needs.")
    if source.properties and source.properties.float("temperature", 1) != 1:
        raise InputError("these GetDist samples are tempered. Call their cool() first.")
    parameters = source.paramNames.names
    facts = Facts(
        names=tuple(each.name for each in parameters),
        sampled=tuple(each.name for each in parameters if not each.isDerived),
        labels={each.name: each.label for each in parameters},
    )
    facts.set_limits(
        {name: (source.ranges.getLower(name), source.ranges.getUpper(name)) for name in facts.names}
    )
    samples, weights = np.array(source.samples, dtype=float), np.array(source.weights, dtype=float)
    log_l = _log_l(-source.loglikes, lambda name: -samples[:, facts.names.index(name)] / 2, facts)
    if source.sampler != "mcmc" or looks_nested(log_l, weights):
        return facts.weighted_run(log_l, weights, samples)
    offsets = [0] if source.chain_offsets is None else source.chain_offsets
    lengths = np.diff(offsets).tolist() if offsets[-1] == len(log_l) else [len(log_l)]
    return facts.weighted_run(log_l, weights, samples, consecutive(lengths))


def _log_l(
    log_post: Floats, log_term: Callable[[str], Floats], facts: Facts, is_export: bool = False
) -> Floats:
    """log L without the prior. `log_term` gives −½ of a named χ² column."""
    from_cobaya = any(name.startswith(("chi2__", "minuslogprior")) for name in facts.names)
    if from_cobaya and "chi2" in facts.names and not is_export:
        return log_term("chi2")
    if "chi2_prior" in facts.names:  # the other chi2_* columns cannot be summed, as some are sums of others
        return log_post - log_term("chi2_prior")
    if not is_export:
        text = (
            "the chain has no chi2_prior column, so its log posterior is taken as log L. That is right for "
            "flat priors; a Gaussian prior would count as data."
        )
        facts.warn(POSTERIOR_AS_LIKELIHOOD, text)
    return log_post


def _properties(root: Root) -> dict[str, str]:
    """The `key = value` lines of CosmoMC's input and of GetDist's notes on the chains."""
    properties = {}
    for path in filter(None, map(root.find, (".inputparams", ".properties.ini"))):
        for line, entry in entries(path):
            key, _, value = (part.strip() for part in entry.partition("="))
            properties[key] = value
            if key == "temperature" and not re.fullmatch(r"(1(\.0*)?([eEdD][+-]?0+)?)?", value):
                raise InputError(
                    f"{path}, line {line}: the chains ran at temperature {value}, so they do not sample the "
                    "posterior. Cool them with GetDist first."
                )
    return properties


FORMAT = Format("getdist", ENDINGS, recognise, read)
