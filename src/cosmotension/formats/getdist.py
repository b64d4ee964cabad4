"""GetDist, CosmoMC and SimpleMC: weight, −log posterior, parameters."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.notes import POSTERIOR_AS_LIKELIHOOD
from cosmotension.formats import cosmosis
from cosmotension.formats.chi_squared import list_likelihoods, program_of
from cosmotension.formats.companions import read_evidence, read_paramnames, read_ranges
from cosmotension.formats.dead_points import factor_of_dead_points
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Format, Root
from cosmotension.formats.rows import Rows, consecutive, has_lower_tail, looks_nested
from cosmotension.formats.text import contents, entries, is_number, number, parsing
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import are_counts

ENDINGS = (
    r"\.(txt|paramnames|ranges|properties\.ini|inputparams|minimum|likelihoods|covmat|margestats|likestats)",
    r"[_.]\d+\.(txt|log|chk|data)",
    r"_Summary\.txt",  # SimpleMC's
)
_TERMS = ("chi2", "chi2_prior", "prior", "log_weight")
OWN_EXPORT = "log_l_column"
"""The property by which our exports say that their second column is −log L."""
UNSTATED_PRIOR = "prior_beyond_ranges"
"""The property by which they say what their ranges leave out of the prior."""


def recognise(root: Root) -> bool:
    """Whether there are chain files with names beside them."""
    return bool((root.stated or root.find(".paramnames")) and root.chains())


def is_own_export(root: Root) -> bool:
    """Whether we wrote these chains."""
    path = root.find(".properties.ini")
    return bool(path and OWN_EXPORT in contents(path))


def read(root: Root) -> Run:
    """Markov chains, or a weighted posterior whose convention is known."""
    names_path, properties = root.find(".paramnames"), _properties(root)
    facts = read_paramnames(names_path) if names_path else Facts()
    place: dict[str, int] = {name: column for column, name in enumerate(facts.names, 2)}
    rows = Rows.read(root.chains(), [0, 1, *(place[name] for name in _TERMS if name in place)], facts)
    if names_path:
        rows.first.expect_width(2 + len(facts.names), names_path.name)
    else:
        facts.number_columns(rows.width - 2)
    if root.numbered() and (plain := root.find(".txt")):
        facts.warn("file-not-read", f"{plain} was not read, as the run has numbered chains.")
    is_export = OWN_EXPORT in properties
    named_by_cosmosis = not any(facts.labels.values()) and any("--" in name for name in facts.names)
    if named_by_cosmosis and has_lower_tail(rows[1]):  # a chain converted for GetDist has the other sign
        return cosmosis.from_cosmomc_layout(rows, facts)

    facts.program = properties.get("program", program_of(facts.names))
    weights, log_post = rows.weights(), rows.log_l(1, -1)
    nested = looks_nested(log_post, weights)
    lone = not root.numbered() and not are_counts(weights) and not root.find(".ranges")
    factor = _convention(root, rows) if (nested or lone) and not is_export else -1
    if factor == -1:
        log_l = _log_l(log_post, lambda name: rows.log_l(place[name], -0.5), facts, is_export)
    else:
        log_l = rows.log_l(1, factor)
    list_likelihoods(dict(zip(facts.names, rows.first.first_row[2:], strict=True)), log_l[0], facts)
    with parsing(f"{root}.properties.ini", "properties file"):
        facts.set_evidence(*(number(properties.get(key, "nan")) for key in ("log_z", "log_z_error")))
    read_ranges(root, facts)
    facts.unstated = properties.get(UNSTATED_PRIOR, facts.unstated)
    if "chi2_prior" in place and np.ptp(rows[place["chi2_prior"]]) > 0:
        facts.unstated = facts.unstated or "the priors in chi2_prior"
    _read_best_fit(root, facts)
    if summary := root.find("_Summary.txt"):
        _read_simplemc(summary, nested, facts)
    independent = nested or properties.get("sampler") in ("nested", "uncorrelated")
    if not independent and properties.get("burn_removed", "F").upper().startswith("T"):
        facts.settings["burn_in"] = 0.0
    samples = rows.stored(range(2, rows.width))
    return facts.weighted_run(log_l, weights, samples, None if independent else rows.chain_per_file())


def _convention(root: Root, rows: Rows) -> float:
    """What turns the second column into log L, in a file that may be a nested sampler's."""
    if factor := factor_of_dead_points(rows.weights(), rows[1]):
        return factor
    if root.stated:
        return -1.0
    raise InputError(
        f"{rows.first.path} could be a nested sampler's posterior, whose second column is −2 log L "
        f"(PolyChord, MultiNest), or GetDist's, where it is −log L. State which: polychord:{root}, "
        f"multinest:{root} or getdist:{root}"
    )


def _read_best_fit(root: Root, facts: Facts) -> None:
    """A `.minimum` file begins with −log posterior, and then lists each column's number, value and name."""
    path = root.find(".minimum")
    text = contents(path) if path else ""
    listed = re.findall(r"^\s*\d+\s+(\S+)\s+(\S+)", text, re.MULTILINE)
    values = {name: number(value) for value, name in listed if is_number(value)}
    peak = re.search(r"-log\(Like\)\s*=\s*(\S+)\s", text)
    if facts.program == "cobaya":
        terms = [f"chi2__{name}" for name in facts.data]
        if terms and set(terms) <= set(values):
            facts.best_log_l = -sum(values[term] for term in terms) / 2
    elif peak and is_number(peak[1]) and "chi2_prior" not in facts.names:
        facts.best_log_l = -number(peak[1])
    elif peak and is_number(peak[1]) and "chi2_prior" in values:
        facts.best_log_l = values["chi2_prior"] / 2 - number(peak[1])


def _read_simplemc(summary: Path, nested: bool, facts: Facts) -> None:
    facts.program, facts.sampled = "simplemc", None  # it does not mark derived parameters
    if nested:
        facts.from_nested_sampler = True
        read_evidence(summary, r"^logz:\s*(\S+)\s*\+/-\s*(\S+)", facts)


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
    facts.program = program_of(facts.names)
    facts.renames = {each.name: tuple(each.renames) for each in parameters if each.renames}
    samples, weights = np.array(source.samples, dtype=float), np.array(source.weights, dtype=float)
    log_l = _log_l(-source.loglikes, lambda name: -samples[:, facts.names.index(name)] / 2, facts)
    list_likelihoods(dict(zip(facts.names, samples[0], strict=True)), log_l[0], facts)
    if source.sampler != "mcmc" or looks_nested(log_l, weights):
        return facts.weighted_run(log_l, weights, samples)
    offsets = [0] if source.chain_offsets is None else source.chain_offsets
    lengths = np.diff(offsets).tolist() if offsets[-1] == len(log_l) else [len(log_l)]
    return facts.weighted_run(log_l, weights, samples, consecutive(lengths))


def _log_l(
    log_post: Floats, log_term: Callable[[str], Floats], facts: Facts, is_export: bool = False
) -> Floats:
    """log L without the prior. `log_term` gives −½ of a named χ² column."""
    if facts.program == "cobaya" and "chi2" in facts.names and not is_export:
        return log_term("chi2")
    if "chi2_prior" in facts.names:  # the other chi2_* columns cannot be summed, as some are sums of others
        return log_post - log_term("chi2_prior")
    if not is_export and facts.program != "simplemc":  # whose priors are flat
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
