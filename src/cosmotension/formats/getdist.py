"""GetDist and CosmoMC: weight, −log posterior, parameters."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.formats.chains import consecutive, looks_nested, markov_run, numbered, stacked, with_rows
from cosmotension.formats.companions import Names, evidence, read_paramnames, read_ranges
from cosmotension.formats.dead_points import described
from cosmotension.formats.format import Format, Request
from cosmotension.formats.table import read_table
from cosmotension.formats.text import entries, find, number, understood
from cosmotension.runs.info import RunInfo
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun, are_counts

ENDINGS = (
    r"\.(txt|paramnames|ranges|properties\.ini|inputparams|minimum|likelihoods|covmat|margestats|likestats)",
    r"[_.]\d+\.(txt|log|chk|data)",
)
PRIORS_LEFT_IN = (
    "the chain has no chi2_prior column, so its log posterior is taken as log L. That is right for flat "
    "priors; a Gaussian prior would count as data."
)


def likelihood_terms(names: Sequence[str]) -> tuple[float, str | None, float]:
    """(a, name, b) such that log L = a × column 2 + b × the column of that name."""
    if "chi2" in names and any(name.startswith(("chi2__", "minuslogprior")) for name in names):
        return 0, "chi2", -0.5  # converted from Cobaya
    # The other chi2_* columns cannot be summed, as some are sums of others.
    return (-1, "chi2_prior", 0.5) if "chi2_prior" in names else (-1, None, 0)


def _files(root: str) -> list[Path]:
    return numbered(root) or [path for path in [find(root, ".txt")] if path]


def recognise(request: Request) -> bool:
    return bool((request.stated or find(request.root, ".paramnames")) and _files(request.root))


def read(request: Request) -> Run:
    root, files = request.root, _files(request.root)
    names_path, properties = find(root, ".paramnames"), _properties(root)
    names = read_paramnames(names_path) if names_path else Names(())
    a, term, b = likelihood_terms(names.all)
    extra = [2 + names.all.index(term)] if term else []
    tables = with_rows([read_table(path, [0, 1, *extra], may_be_empty=True) for path in files])
    if names_path:
        tables[0].expect_width(2 + len(names.all), names_path.name)
    else:
        names = Names.numbered(tables[0].width - 2)
    log_l = np.concatenate(
        [(table.log_l(1, a) if a else 0) - (table.log_l(extra[0], -b) if term else 0) for table in tables]
    )
    weights = np.concatenate([table.weights(0) for table in tables])

    sampler = properties.get("sampler")
    nested = looks_nested(log_l, weights)
    lone = not numbered(root) and not are_counts(weights) and not find(root, ".ranges")
    if (nested or lone) and not request.stated and "log_l_column" not in properties:
        raise InputError(
            f"{files[0]} could be a nested sampler's posterior, whose second column is −2 log L (PolyChord, "
            f"MultiNest), or GetDist's, where it is −log L. State which: polychord:{root}, multinest:{root} "
            f"or getdist:{root}"
        )
    warnings = [] if term or "log_l_column" in properties else [PRIORS_LEFT_IN]
    if (plain := find(root, ".txt")) and plain not in files:
        warnings.append(f"{plain} was not read, as the run has numbered chains.")
    with understood(f"{root}.properties.ini", "properties file"):
        log_z = evidence(*(number(properties.get(key, "nan")) for key in ("log_z", "log_z_error")))
    prior = read_ranges(root, names)
    info = RunInfo(logged_log_z=log_z, warnings=tuple(warnings)).with_prior(
        stated=prior, limits_only=bool(prior)
    )
    info, samples = described(info, names, *tables), stacked(tables, range(2, tables[0].width))
    if nested or sampler in ("nested", "uncorrelated"):
        return WeightedRun(
            log_l=log_l, weights=weights, samples=samples, names=names.all, info=info, independent=True
        )
    removed = properties.get("burn_removed", "F")[:1].upper() == "T"
    burn_in = 0 if removed and request.burn_in is None else request.burn_in
    chains = consecutive([len(table) for table in tables])
    return markov_run(log_l, weights, chains, samples=samples, names=names.all, info=info, burn_in=burn_in)


def _properties(root: str) -> dict[str, str]:
    """The `key = value` lines of CosmoMC's input and of GetDist's notes on the chains."""
    properties = {}
    for path in filter(None, (find(root, ".inputparams"), find(root, ".properties.ini"))):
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
