"""CosmoSIS: one text file, whose last columns depend on the sampler."""

import re
from functools import cached_property
from pathlib import Path

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.calling import LOG_ZERO
from cosmotension.core.errors import InputError
from cosmotension.core.notes import POSTERIOR_AS_LIKELIHOOD, UNFINISHED, Note
from cosmotension.formats import tuning
from cosmotension.formats.cosmosis_header import (
    column_names,
    embedded,
    fixed_values,
    likelihood_modules,
    pipeline,
    settings,
    short,
    stated_priors,
)
from cosmotension.formats.dead_points import rebuilt
from cosmotension.formats.facts import Facts
from cosmotension.formats.reweighted import with_likelihood, with_trimmed_tail
from cosmotension.formats.root import Format, Root
from cosmotension.formats.rows import Rows, interleaved, walkers_of
from cosmotension.formats.table import BAD_LOG_L, Layout, TextTable, head, read_table
from cosmotension.formats.text import is_number, number
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun

ENDINGS = (r"\.txt", r"_\d+\.txt", "")
_MARKOV = ("emcee", "zeus", "kombine", "metropolis", "pymc", "nuts", "cobaya", "")
_NESTED = ("polychord", "multinest", "dynesty")
_FILE_PER_CHAIN = ("metropolis", "pymc", "nuts")
_WEIGHTS = ("weight", "old_weight", "log_weight", "old_log_weight")
_PRIOR_LEFT_IN = Note(
    POSTERIOR_AS_LIKELIHOOD,
    "the file has no `prior` column, so its log posterior is taken as log L. That is right for flat priors, "
    "up to a constant; a Gaussian prior would count as data.",
)


class _File:
    """One chain file, and what its header says of its columns."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines, self.first_row = head(path)
        self.names_line, self.columns = column_names(self.lines)
        self.settings = settings(line for line in self.lines if not line.startswith("##"))
        self.sampler = self.settings.get("sampler", "").lower()
        self.weighted = [i for i, name in enumerate(self.columns) if name in _WEIGHTS]
        self.importance = "old_post" in self.columns
        self.adds = self.importance and self.settings.get("add_to_likelihood") == "True"
        self.boosted = any("Boosted posterior file" in line for line in self.lines)

    def number(self, key: str, default: float) -> float:
        return number(value) if is_number(value := self.settings.get(key, "")) else default

    def count(self, key: str, default: int) -> int:
        return int(value) if 0 < (value := self.number(key, 0)) < 1e12 else default

    def where(self, name: str) -> list[int]:
        return [i for i, column in enumerate(self.columns) if column == name]

    @cached_property
    def terms(self) -> list[int]:
        """The column of log L; or that of the posterior, then those of the priors in it.

        The importance sampler copies its parent's `like` and `prior`, and then writes a new `prior`.
        """
        like, post, priors = self.where("like"), self.where("post"), self.where("prior")
        if like and post and not self.importance:
            return like[-1:]
        if post and len(priors) > self.adds:
            return [post[-1], *priors[-1 - self.adds :]]
        if (like or post) and not self.importance:  # in old chains, either name alone is the posterior
            return (like or post)[-1:]
        raise InputError(
            f"{self.path}: log L cannot be told from the prior without `post` and `prior` columns."
        )

    def read(self) -> TextTable:
        wanted = [*self.terms, *self.weighted]
        table = read_table(self.path, wanted, Layout(skip=self.names_line + 1), may_be_empty=True)
        table.expect_width(len(self.columns), "its header")
        self.settings |= settings(table.trailer)
        return table

    def weights(self, table: TextTable) -> Floats:
        # Adding posteriors counts the prior twice, so the parent's is taken out again.
        log_weights = -table[self.terms[1]] if self.adds else np.zeros(len(table))
        with np.errstate(invalid="ignore", divide="ignore"):
            for column in self.weighted:
                logged = "log" in self.columns[column]
                log_weights += table[column] if logged else np.log(table.weights(column))
        # A point that failed has NaN, or an infinite ratio if it failed only in an importance run's parent.
        log_weights[np.isnan(log_weights) | (self.importance & (log_weights == np.inf))] = -np.inf
        table.refuse(log_weights == np.inf, "the weight is infinite")
        return np.asarray(np.exp(log_weights - log_weights.max(initial=-1e300)))

    def parent(self, table: TextTable) -> tuple[Floats, Floats]:
        """log L and the weights of the nested run that an importance run was made from."""
        like, priors = self.where("like"), self.where("prior")
        columns = [*like[:1], *self.where("old_post"), priors[0], *self.where("old_weight")]
        first, *_, prior, weights = table.load(columns).T
        with np.errstate(invalid="ignore"):
            log_l = first if like else first - prior
        usable = log_l > LOG_ZERO
        return np.where(usable, log_l, -np.inf), np.where(usable, weights, 0)

    def log_l(self, table: TextTable, weights: Floats) -> Floats:
        first, *prior = (table[column] for column in self.terms)
        with np.errstate(invalid="ignore"):
            log_l = first - sum(prior)
        log_l[(first == -np.inf) | (np.isnan(log_l) & (weights == 0))] = -np.inf
        table.refuse(~(log_l < np.inf), BAD_LOG_L)
        return log_l


def _files(root: Root) -> list[_File]:
    """The one file at this root, or the numbered files of a sampler that writes one per chain."""
    if path := root.find(".txt") or root.find():
        file = _File(path)
        one_of_many = file.sampler in _FILE_PER_CHAIN and re.search(r"_\d{1,3}(?i:\.txt)?$", root.name)
        return [] if one_of_many else [file]
    files = [_File(path) for path in root.numbered("_")]
    return files if any(file.sampler in _FILE_PER_CHAIN for file in files) else []


def recognise(root: Root) -> bool:
    """Whether a file begins with CosmoSIS's line of names."""
    return any(file.columns or root.stated for file in _files(root))


def read(root: Root) -> Run:
    """The run, of whichever kind its sampler makes."""
    found, facts = _files(root), Facts(program="cosmosis")
    files = [file for file in found if file.lines or file.first_row] or found
    first = files[0]
    _check_headers(files)
    empty = [read_table(file.path, [], may_be_empty=True) for file in found if file not in files]
    rows = Rows([file.read() for file in files] + empty, facts)
    by_file = [first.weights(table) for table in rows.tables]
    log_l = np.concatenate([first.log_l(*pair) for pair in zip(rows.tables, by_file, strict=True)])
    weights = np.where(log_l > -np.inf, np.concatenate(by_file), 0)
    columns = [i for i, name in enumerate(first.columns) if "--" in name and name not in first.columns[:i]]
    samples = rows.stored(columns)
    _describe(first, [first.columns[i] for i in columns], facts)

    if len(first.weighted) == first.importance:  # MCMC, or importance weights on MCMC
        walkers = walkers_of(log_l) if first.importance else first.count("walkers", 1)
        chain = interleaved(len(log_l), walkers, facts) if walkers > 1 else rows.chain_per_file()
        return facts.weighted_run(log_l, weights, samples, chain)
    kept = (
        _parent_rows(first, rows.first) if first.importance else _final_rows(first, len(log_l), root.stated)
    )
    if first.boosted:  # its trailer counts the rows of the file that it was made from
        if np.median(log_l[: len(log_l) // 10 + 1]) > np.median(log_l):
            log_l = -log_l / 2  # PolyChord's −2 log L, copied in as `like`
        return facts.weighted_run(log_l, weights, samples)
    if first.importance and first.where("old_weight"):
        parent_log_l, parent_weights = first.parent(rows.first)
        parent = facts.weighted_run(parent_log_l[kept], parent_weights[kept], samples[kept])
        with np.errstate(divide="ignore", invalid="ignore"):
            return with_likelihood(parent, log_l[kept], np.log(weights[kept] / parent.weights))
    run = facts.weighted_run(log_l[kept], weights[kept], samples[kept])
    if first.sampler in ("poco", "pocomc"):
        return _untrimmed(run, rows.first[first.weighted[0]][kept], first.path)
    if first.sampler == "polychord" and (nlive := first.count("live_points", 0)):
        return rebuilt(run, np.maximum(nlive, first.count("nprior", 0) - np.arange(len(run))), facts)
    return run


def from_cosmomc_layout(rows: Rows, facts: Facts) -> Run:
    """What `format = cosmomc` writes: the multiplicity, +log posterior, and the other columns."""
    place = {name: column for column, name in enumerate(facts.names, 2)}
    if "old_post" in place:
        raise InputError(
            f"{rows.first.path} is an importance run. Give CosmoSIS's output in `format = text`."
        )
    columns = [name for name in place if "--" in name]
    facts.program, facts.names = "cosmosis", tuple(short(name.lower()) for name in columns)
    facts.sampled = tuple(short(name) for name in columns if name.islower())  # derived ones are in capitals
    log_l, samples = rows.log_l(1), rows.stored([place[name] for name in columns])
    if "prior" in place:
        log_l -= np.where(log_l > -np.inf, rows[place["prior"]], 0)
    else:
        facts.warnings.append(_PRIOR_LEFT_IN)
    if "log_weight" in place:
        log_weights = rows.log_l(place["log_weight"])
        return facts.weighted_run(log_l, rows.weights() * np.exp(log_weights - log_weights.max()), samples)
    walkers = walkers_of(log_l)
    chain = interleaved(len(log_l), walkers, facts) if walkers > 1 else rows.chain_per_file()
    return facts.weighted_run(log_l, rows.weights(), samples, chain)


def _check_headers(files: list[_File]) -> None:
    first = files[0]
    for file in files:
        if not file.columns:
            raise InputError(
                f"{file.path} lacks CosmoSIS's first line, `#section--name ... post`. Restore it."
            )
        if file.columns != first.columns or pipeline(file.lines) != pipeline(first.lines):
            raise InputError(
                f"{file.path} and {first.path} are of different runs. Give them different roots."
            )
    if not first.weighted and first.sampler not in _MARKOV:
        raise InputError(
            f"{first.path} has no weights, and {first.sampler} is not MCMC: no posterior samples."
        )


def _untrimmed(run: WeightedRun, log_weights: Floats, path: Path) -> Run:
    """pocoMC normalises its weights and then drops the least, which are those of the lowest log L."""
    lost = -float(np.expm1(np.logaddexp.reduce(log_weights)))
    if not -tuning.PRINTED_PRECISION < lost < tuning.MOST_TRIMMED:
        raise InputError(
            f"{path}: pocoMC trims the tail of the posterior, and these weights do not show by how much. "
            "Run it again with pocoMC 1.2 or later, or use another sampler."
        )
    return with_trimmed_tail(run, lost) if lost > tuning.PRINTED_PRECISION else run


def _parent_rows(file: _File, table: TextTable) -> slice:
    """The rows of the last of a nested parent's sets of points, each of whose weights sum to 1."""
    for column in file.where("old_weight"):
        remaining = table[column][::-1].cumsum()
        if remaining[-1] < tuning.WHOLE_WEIGHT:
            raise InputError(
                f"{file.path}: old_weight sums to {remaining[-1]:.3g} and not 1, so the importance sampler "
                "has not reached the end of its parent chain. Let it finish."
            )
        last = int(np.searchsorted(remaining, 1 + 1e-6))
        if last and remaining[last - 1] > 1 - 1e-6 and abs(remaining[-1] - round(remaining[-1])) < 1e-5:
            return slice(-last, None)
    return slice(None)


def _final_rows(file: _File, rows: int, stated: bool) -> slice:
    """Nested samplers write all their points again at each update, and the trailer counts the last set."""
    if "log_z" not in file.settings and not stated and file.sampler != "pmc":
        raise InputError(
            f"{file.path} lacks its closing `#log_z=` line: the run is unfinished, or the file is cut short. "
            f"If you know that it is whole, state the format: cosmosis:{file.path}"
        )
    wanted = file.count("nsample", rows)
    if wanted > rows and not file.boosted:
        raise InputError(
            f"{file.path} has {rows} rows, but its trailer says nsample={wanted}: some are lost."
        )
    return slice(-wanted, None)


def _describe(file: _File, columns: list[str], facts: Facts) -> None:
    """Record what the header and the trailer state."""
    values = embedded(file.lines, "VALUES") or {}
    with_range = [name for name in columns if len(values.get(name, ())) > 1]
    sampled = columns[: file.count("n_varied", 0)] or with_range
    facts.names, facts.sampled = tuple(map(short, columns)), tuple(map(short, sampled)) or None
    facts.distributions, facts.limits_only = stated_priors(file.lines, sampled)
    facts.fixed = fixed_values(file.lines)
    if not file.adds:  # or else the parent's likelihoods count too, and are not listed
        facts.data = likelihood_modules(file.lines)
    facts.settings["sampler"] = file.sampler
    facts.from_nested_sampler = file.sampler in _NESTED
    # The error is written after the evidence, so without it the evidence may have lost digits.
    error = next((key for key in ("log_z_error", "log_z_err", "complete") if key in file.settings), None)
    dead_points = file.count("nsample", 0) - file.count("live_points", 0)
    stopped_early = dead_points >= file.number("max_iterations", np.inf)
    if file.sampler == "multinest" and stopped_early and file.count("max_iterations", 0):
        facts.warn(UNFINISHED, "max_iterations stopped the run, so it has no evidence. Let it finish.")
    elif len(file.terms) == 1 and not (file.where("like") and file.where("post")):
        facts.warnings.append(_PRIOR_LEFT_IN)
    elif error and not file.importance:
        facts.set_evidence(file.number("log_z", np.nan), file.number(error, 0) if "err" in error else None)
    if file.weighted and not file.settings.keys() & {"log_z", "complete"}:
        facts.warn(UNFINISHED, "the file has no trailer: nothing shows that the run finished.")


FORMAT = Format("cosmosis", ENDINGS, recognise, read)
