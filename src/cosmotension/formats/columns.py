"""A run from any table whose columns are known by their names."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Bools, Floats, Ints, read_only, take_columns, take_rows
from cosmotension.core.calling import LOG_ZERO
from cosmotension.core.errors import InputError
from cosmotension.core.notes import POSTERIOR_AS_LIKELIHOOD
from cosmotension.formats import tuning
from cosmotension.formats.chi_squared import cooled, list_likelihoods, program_of
from cosmotension.formats.dead_points import checked_last_points
from cosmotension.formats.facts import Facts
from cosmotension.formats.reweighted import LIKELIHOOD_PREFIX, unfolded
from cosmotension.formats.roles import Role, Roles, has_likelihood, role_of, roles_of, spelling
from cosmotension.formats.rows import has_lower_tail, interleaved, is_ordered, walkers_of
from cosmotension.formats.table import BAD_LOG_L, BAD_WEIGHT
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Stored
from cosmotension.runs.weighted import WeightedRun, are_counts

HOW_TO_STATE = (
    "Name the columns in front of the path, with ... for the parameters, as in `...,logl:FILE` or "
    "`weight,minuslogpost,...:FILE`; in Python, names=[...] does the same"
)
_MAYBE_WEIGHTS = re.compile(r"w|p|prob|probability|.*weight.*", re.IGNORECASE)


def _refuse_row(bad: Bools, cause: str) -> None:
    if bad.any():
        raise InputError(f"row {bad.argmax() + 1}: {cause}.")


@dataclass(frozen=True)
class NamedTable:
    """A table: its names, a loader of columns by place, and a way to refuse rows that says where they are."""

    names: Sequence[str]
    load: Callable[[Sequence[int], Ints | None], Floats]
    refuse: Callable[[Bools, str], None] = _refuse_row

    @classmethod
    def of(cls, names: Sequence[str], arrays: Sequence[Floats]) -> "NamedTable":
        """Columns in memory, which are copied."""
        table = read_only(np.column_stack(arrays).astype(float, copy=False))
        return cls(names, lambda columns, rows: take_columns(take_rows(table, rows), columns))

    def __getitem__(self, column: int) -> Floats:
        return self.load([column], None)[:, 0]


def filled_in(stated: Sequence[str], width: int) -> list[str]:
    """The names that a user stated for `width` columns, with `p0`, `p1` and so on in place of `...`."""
    names = list(stated)
    if "..." in names:
        place = names.index("...")
        names[place : place + 1] = [f"p{i}" for i in range(width - len(names) + 1)]
    if len(names) != width or "..." in names:
        raise InputError(f"{len(stated)} names were given for {width} columns. Use ... once, for any others.")
    return names


def plain_run(table: NamedTable, facts: Facts, *, stated: bool = False) -> Run:
    """The run in a table that has the usual names. `stated` says that the user has just given them."""
    if not has_likelihood(table.names):
        raise InputError(f"no column is named as log L, such as logl, log_prob or chi2. {HOW_TO_STATE}.")
    roles = roles_of(table.names)
    if not roles.keys() & {Role.WEIGHT, Role.LOG_WEIGHT}:
        for column, name in enumerate(table.names):
            if (
                not role_of(name)
                and _MAYBE_WEIGHTS.fullmatch(name)
                and _are_weights(name, table[column], stated)
            ):
                roles[Role.WEIGHT] = column
    if Role.LOG_L in roles and not stated:
        name = table.names[roles[Role.LOG_L]]
        # GetDist and CosmoMC give this name to −log L.
        if spelling(name) in ("loglike", "loglikes") and not has_lower_tail(table[roles[Role.LOG_L]]):
            raise InputError(
                f"the column {name} looks like −log L. Call it minuslogl if it is, and logl if not."
            )
    others = [i for i, name in enumerate(table.names) if not role_of(name) and i not in roles.values()]
    run = run_of(table, roles, others, facts)
    if isinstance(run, WeightedRun) and not facts.program:
        _refuse_misread(run, stated)
    return run


def _are_weights(name: str, values: Floats, stated: bool) -> bool:
    """Whether a column holds weights, and not a parameter such as dark energy's w or a period p."""
    is_normalised = bool(np.all(values >= 0) and np.isclose(values.sum(), 1, atol=1e-3))
    if is_normalised or (name != "w" and "weight" not in name.lower()):
        return is_normalised
    if name == "w" and not np.all(values >= 0):
        return False
    if name == "w" and (are_counts(values) or values.max() == 1 or values.min() < 1e-9 * values.max()):
        return True
    if stated:
        return False
    raise InputError(
        f"the column {name} could be weights or a parameter. Call it weight or log_weight if it holds those, "
        f"and otherwise give it another name. {HOW_TO_STATE}."
    )


def _refuse_misread(run: WeightedRun, stated: bool) -> None:
    """Refuse rows that cannot be a posterior's as they were understood."""
    log_l = run.log_l[run.weights > 0]
    if len(log_l) < tuning.ROWS_THAT_SHOW_A_TAIL:
        return
    if not stated and has_lower_tail(-log_l, tuning.CLEARLY_LONGER_TAIL):
        raise InputError(
            "its log L trails off upwards, as −log L or χ² does, so the column seems to be misnamed: "
            f"logl, minuslogl and chi2 each mean what they say. {HOW_TO_STATE}, and is taken on trust."
        )
    is_too_spread = 2 * log_l.var() > tuning.MOST_D_PER_COLUMN * (len(run.names) + tuning.UNSAVED_COLUMNS)
    if is_too_spread and np.ptp(run.weights) == 0 and is_ordered(log_l):
        raise InputError(
            "log L climbs through its rows, as in a nested sampler's dead points or a chain's burn-in, and "
            "no column is named as their weights. Save those too, as weight or log_weight."
        )


def run_of(table: NamedTable, roles: Roles, parameters: Sequence[int], facts: Facts) -> Run:
    """The nested run, Markov chains or weighted points in a table, given its columns' roles."""
    values = dict(zip(roles, table.load(list(roles.values()), None).T, strict=True))
    facts.names = tuple(table.names[column] for column in parameters)
    facts.program = facts.program or program_of(tuple(table.names))
    samples = Stored(table.load, parameters)
    log_l = _log_l(values, facts)
    table.refuse(~(log_l < np.inf), BAD_LOG_L)
    if _is_whole_nested_run(log_l, values):
        return _nested_run(log_l, values, samples, facts)

    weights = _weights(table, values, len(log_l))
    is_nested = Role.LIVE_COUNT in values or Role.BIRTH in values
    is_markov = not is_nested and (Role.CHAIN in values or (are_counts(weights) and not is_ordered(log_l)))
    if facts.program == "cobaya" and Role.MINUS_LOG_PRIOR in values:
        stored = _first(values, {Role.LOG_POST: 1, Role.MINUS_LOG_POST: -1})
        if stored is not None:
            weights = cooled(weights, stored, log_l - values[Role.MINUS_LOG_PRIOR])
    if terms := [i for i, name in enumerate(table.names) if name.startswith("chi2_")]:
        first_row = table.load(terms, np.array([0]))[0]
        list_likelihoods({table.names[i]: x for i, x in zip(terms, first_row, strict=True)}, log_l[0], facts)
    if Role.LIVE_COUNT in values:  # points drawn from a nested run have the errors of its volumes too
        facts.from_nested_sampler = True
        facts.settings["nlive"] = float(np.nanmedian(values[Role.LIVE_COUNT]))
    return facts.weighted_run(log_l, weights, samples, _chain(values, log_l, facts) if is_markov else None)


def _first(values: dict[Role, Floats], factors: dict[Role, float]) -> Floats | None:
    """The first of these roles' columns that is there, times its factor."""
    return next((factor * values[role] for role, factor in factors.items() if role in values), None)


def _log_l(values: dict[Role, Floats], facts: Facts) -> Floats:
    log_l = _first(values, {Role.LOG_L: 1, Role.MINUS_LOG_L: -1})
    log_post = _first(values, {Role.LOG_POST: 1, Role.MINUS_LOG_POST: -1})
    log_prior = _first(values, {Role.LOG_PRIOR: 1, Role.MINUS_LOG_PRIOR: -1, Role.CHI2_PRIOR: -0.5})
    if log_l is not None and Role.CHI2_PRIOR in values and Role.BIRTH not in values:
        return log_l + values[Role.CHI2_PRIOR] / 2  # CosmoMC calls its posterior a likelihood
    if log_l is not None:
        return log_l
    # Cobaya's log posterior may be tempered. Anyone else's χ² may be only a part of the likelihood.
    if log_post is None or (Role.CHI2 in values and facts.program == "cobaya"):
        return -values[Role.CHI2] / 2
    if log_prior is not None:
        return log_post - np.where(log_post > -np.inf, log_prior, 0)
    text = (
        "only the log posterior is stored, and it is taken as log L. That is right if your log prior is 0 "
        "inside its limits; otherwise store log_likelihood or log_prior too (in emcee, as a named blob)."
    )
    facts.warn(POSTERIOR_AS_LIKELIHOOD, text)
    return log_post


def _weights(table: NamedTable, values: dict[Role, Floats], rows: int) -> Floats:
    if Role.WEIGHT not in values and Role.LOG_WEIGHT in values:
        log_weights = values[Role.LOG_WEIGHT]
        table.refuse(~(log_weights < np.inf), "the log weight is NaN or infinite")
        return np.asarray(np.exp(log_weights - log_weights.max(initial=LOG_ZERO)))
    weights = values.get(Role.WEIGHT, np.ones(rows))
    table.refuse(~((weights >= 0) & (weights < np.inf)), BAD_WEIGHT)
    return as_counts(weights) if weights.any() else weights


def as_counts(weights: Floats) -> Floats:
    """A Markov chain's multiplicities again, where they were such; else weights with a peak of 1."""
    least = weights[weights > 0].min()
    if weights.max() < 1e6 * least and np.allclose(weights / least, np.round(weights / least), 2e-5, 0):
        return np.asarray(np.round(weights / least))
    return np.asarray(weights / weights.max())


def _chain(values: dict[Role, Floats], log_l: Floats, facts: Facts) -> Ints:
    """Each row's chain. A flattened ensemble shows its walkers by how its rows resemble one another."""
    if Role.CHAIN not in values:
        return interleaved(len(log_l), walkers_of(log_l), facts)
    distinct, chain = np.unique(values[Role.CHAIN], return_inverse=True)
    if len(distinct) > 1 and np.array_equal(chain, np.arange(len(chain)) % len(distinct)):
        return interleaved(len(chain), len(distinct), facts)
    return chain


def _is_whole_nested_run(log_l: Floats, values: dict[Role, Floats]) -> bool:
    """Whether the rows are all of a nested run's. A thinned copy keeps its columns, but not its start."""
    births, nlive = values.get(Role.BIRTH), values.get(Role.LIVE_COUNT)
    if births is None or nlive is None:
        is_resampled = Role.WEIGHT in values and are_counts(values[Role.WEIGHT])
        return (births is not None or nlive is not None) and not is_resampled
    from_prior = ~(births > max(LOG_ZERO, np.nan_to_num(births, nan=-np.inf).min()))
    return bool(from_prior.sum() >= nlive[log_l.argmin()] / 2)


def _nested_run(log_l: Floats, values: dict[Role, Floats], samples: Stored, facts: Facts) -> Run:
    if Role.BIRTH not in values:
        nlive = np.nan_to_num(values[Role.LIVE_COUNT])[np.argsort(log_l, kind="stable")]
        return facts.counted_run(log_l, nlive, samples)
    run = checked_last_points(facts.nested_run(log_l, values[Role.BIRTH], samples))
    likelihoods = [i for i, name in enumerate(facts.names) if name.startswith(LIKELIHOOD_PREFIX)]
    return unfolded(run, likelihoods) if likelihoods else run
