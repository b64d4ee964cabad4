"""What the nested samplers' formats share: dead and live files, and weighted posteriors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.errors import InputError
from cosmotension.formats.companions import Names
from cosmotension.formats.table import Table
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Stored
from cosmotension.runs.weighted import WeightedRun

_NEIGHBOURS, _GAP = 20, 15  # chance makes a step in log L 15 times the mean of 20 others once in 10⁵
_SAME_POSTERIOR = 0.05  # the share of the posterior that rebuilt weights may put elsewhere


def described(info: RunInfo, names: Names, *tables: Table) -> RunInfo:
    """`info` with the names, and with what reading the tables had to report."""
    warnings = (*info.warnings, *names.warnings, *(each for table in tables for each in table.warnings))
    return replace(info, labels=names.labels, warnings=warnings).with_prior(sampled=names.sampled)


def as_nested(info: RunInfo) -> RunInfo:
    """`info` for a weighted posterior whose errors are those of a nested run's volumes."""
    return replace(info, from_nested_sampler=True)


def not_yet_dead(live: Table, live_key: Sequence[int], dead: Table, dead_key: Sequence[int]) -> Bools:
    """Which live points the dead file lacks. A key is log L, any birth, and then one parameter."""
    ours, theirs = live.load(live_key[:-1]), dead.load(dead_key[:-1])
    if len(_rows(ours)) < len(ours):  # on a plateau, only the parameters tell points apart
        ours, theirs = live.load(live_key), dead.load(dead_key)
    seen = _rows(theirs[theirs[:, 0] >= ours[:, 0].min(initial=np.inf)])
    return np.array([row not in seen for row in zip(*ours.T.tolist(), strict=True)], dtype=bool)


def _rows(values: Floats) -> set[tuple[float, ...]]:
    return set(zip(*values.T.tolist(), strict=True))


def refuse_gap(
    dead: Table, dead_log_l: Floats, live_log_l: Floats, live_births: Floats | None = None
) -> None:
    """Refuse a dead file that stops well before the live points: the volume between them is unknown."""
    if live_births is not None:
        gap = np.sum(live_births > dead_log_l.max()) > 1
    elif min(len(dead_log_l), len(live_log_l)) > _NEIGHBOURS:
        below, above = np.sort(dead_log_l)[-_NEIGHBOURS - 1 :], np.sort(live_log_l)[: _NEIGHBOURS + 1]
        steps = np.ptp(below.clip(-1e300)) / _NEIGHBOURS, np.ptp(above.clip(-1e300)) / _NEIGHBOURS
        gap = min(steps) > 0 and above[0] - below[-1] > _GAP * max(steps)
    else:
        gap = len(live_log_l) > len(dead_log_l)
    if gap:
        raise InputError(
            f"{dead.path} stops before the live points begin: it is cut short, or was copied while the "
            "sampler rewrote it. Copy the run's files again."
        )


def both(
    dead: Table, dead_columns: Sequence[int], live: Table | None, rows: Bools | slice = slice(None)
) -> Stored:
    """A loader of the dead points' parameters, and then those of `rows` of the live file."""

    def load(wanted: Sequence[int]) -> Floats:
        samples = dead.load([dead_columns[i] for i in wanted])
        return samples if live is None else np.vstack([samples, live.load(wanted)[rows]])

    return Stored(load, range(len(dead_columns)))


def read_posterior(
    table: Table, factor: float, names: Names, info: RunInfo, *, normalised: bool
) -> WeightedRun:
    """A nested sampler's posterior file: weight, log L over `factor`, parameters."""
    weights = table.weights(0)
    if normalised and weights.sum() < 0.995:
        raise InputError(
            f"{table.path}: its weights sum to {weights.sum():.3g} and not 1, so rows are missing. "
            "Copy the file again."
        )
    info = as_nested(described(info, names, table))
    return WeightedRun(
        log_l=table.log_l(1, factor),
        weights=weights,
        samples=Stored(table.load, range(2, table.width)),
        names=names.all,
        info=info if normalised else checked_ending(info, weights),
        independent=True,
    )


def checked_ending(info: RunInfo, weights: Floats) -> RunInfo:
    """`info`, with a warning unless the weights die away as those of a finished PolyChord run do."""
    means = [block.mean() for block in np.array_split(weights, min(50, len(weights)))]
    if np.ptp(weights) == 0 or means[-1] < 0.1 * max(means):
        return info
    note = "the weights are still large in the last rows: the run is unfinished, or its file is cut short."
    return replace(info, warnings=(*info.warnings, note))


def checked_last_points(run: NestedRun) -> NestedRun:
    """The run, with a warning unless it ends as a whole one does: in live points that nothing replaced."""
    final = np.sum(run.log_l > run.log_l_birth.max())
    if final >= min(run.nlive[0], np.median(run.nlive)) / 2 or run.weights[-run.nlive[0] :].sum() < 0.01:
        return run
    note = (
        "the final live points are missing: the run is unfinished or its file is cut short, and these "
        "numbers leave out the peak of the likelihood."
    )
    return run.with_info(warnings=(*run.info.warnings, note))


def rebuilt(posterior: WeightedRun, nlive: Floats | int) -> Run:
    """The nested run with this live count, if it reproduces the sampler's own weights and evidence."""
    log_l, logged = posterior.log_l, posterior.info.logged_log_z
    if np.any(log_l[1:] < log_l[:-1]):
        return posterior
    nested = NestedRun.from_live_counts(
        log_l=log_l,
        nlive=nlive,
        samples=posterior.stored.loader,
        names=posterior.names,
        info=posterior.info,
    )
    if (
        len(nested) != len(posterior)
        or np.abs(nested.weights - posterior.weights).sum() > 2 * _SAME_POSTERIOR
    ):
        return posterior
    log_z = np.logaddexp.reduce(nested.log_widths + nested.log_l)
    return posterior if logged and abs(log_z - logged.value) > max((logged.error or 0) / 2, 0.05) else nested
