"""What the nested samplers' formats share: dead and live files, and weighted posteriors."""

import sys
from collections.abc import Sequence

import numpy as np

from cosmotension.core.arrays import Bools, Floats, Ints, take_rows
from cosmotension.core.errors import InputError
from cosmotension.core.notes import UNFINISHED, Note
from cosmotension.formats import tuning
from cosmotension.formats.facts import Facts
from cosmotension.formats.table import TextTable
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Stored
from cosmotension.runs.tuning import LOG_Z_ROUNDING
from cosmotension.runs.weighted import WeightedRun


def not_yet_dead(live: TextTable, live_key: Sequence[int], dead: TextTable, dead_key: Sequence[int]) -> Bools:
    """Which live points the dead file lacks. A key is log L, any birth, and then one parameter."""
    ours, theirs = live.load(live_key[:-1]), dead.load(dead_key[:-1])
    if len(_rows(ours)) < len(ours):  # on a plateau, only the parameters tell points apart
        ours, theirs = live.load(live_key), dead.load(dead_key)
    seen = _rows(theirs[theirs[:, 0] >= ours[:, 0].min(initial=np.inf)])
    return np.array([tuple(row) not in seen for row in ours.tolist()], dtype=bool)


def _rows(values: Floats) -> set[tuple[float, ...]]:
    return set(map(tuple, values.tolist()))


def refuse_gap(
    dead: TextTable, dead_log_l: Floats, live_log_l: Floats, live_births: Floats | None = None
) -> None:
    """Refuse a dead file that stops well before the live points: the volume between them is unknown."""
    count = tuning.GAP_NEIGHBOURS
    if live_births is not None:
        gap = np.sum(live_births > dead_log_l.max()) > 1
    elif min(len(dead_log_l), len(live_log_l)) > count:
        below, above = np.sort(dead_log_l)[-count - 1 :], np.sort(live_log_l)[: count + 1]
        steps = np.ptp(below.clip(-1e300)) / count, np.ptp(above.clip(-1e300)) / count
        gap = min(steps) > 0 and above[0] - below[-1] > tuning.GAP_STEPS * max(steps)
    else:
        gap = len(live_log_l) > len(dead_log_l)
    if gap:
        raise InputError(
            f"{dead.path} stops before the live points begin: it is cut short, or was copied while the "
            "sampler rewrote it. Copy the run's files again."
        )


def dead_then_live(
    dead: TextTable, dead_columns: Sequence[int], live: TextTable | None, rows: Bools | slice = slice(None)
) -> Stored:
    """A loader of the dead points' parameters, and then those of `rows` of the live file."""

    def load(wanted: Sequence[int], chosen: Ints | None) -> Floats:
        samples = dead.load([dead_columns[i] for i in wanted])
        return take_rows(samples if live is None else np.vstack([samples, live.load(wanted)[rows]]), chosen)

    return Stored(load, range(len(dead_columns)))


def posterior_run(table: TextTable, factor: float, facts: Facts, *, normalised: bool) -> WeightedRun:
    """A nested sampler's posterior file: weight, log L over `factor`, parameters."""
    weights = table.weights(0)
    facts.warnings += table.warnings
    facts.from_nested_sampler = True
    # PolyChord can begin the file with a row that it never filled, and give that the greatest weight.
    if abs(table[1][0]) < sys.float_info.min and weights[0] > weights[1:].max(initial=0) > 0:
        facts.warn("junk-row", f"{table.path}: the first row is unset memory, and was left out.")
        if facts.log_z:  # which counts that row too
            share = weights[1:].sum() / weights.sum()
            facts.set_evidence(facts.log_z.value + np.log(share), facts.log_z.error)
        weights = np.append(0, weights[1:])
    if not normalised:
        check_weights_die_away(weights, facts)
    elif weights.sum() < tuning.WHOLE_WEIGHT:
        raise InputError(
            f"{table.path}: its weights sum to {weights.sum():.3g} and not 1, so rows are missing. "
            "Copy the file again."
        )
    return facts.weighted_run(table.log_l(1, factor), weights, Stored(table.load, range(2, table.width)))


def factor_of_dead_points(weights: Floats, column: Floats) -> float | None:
    """What turns a column into log L, if the rows are dead points in order; or None.

    A weight is L ΔX, and log ΔX falls by the same step in each row, so only the right factor leaves a line.
    """
    rows = np.flatnonzero(weights > 1e-300)
    marks = rows[np.linspace(0, tuning.SURELY_DEAD * (len(rows) - 1), 12).astype(int)]
    line = np.column_stack([np.ones(len(marks)), marks])
    misfits = {}
    for factor in (-1.0, -0.5, 1.0):
        log_widths = np.log(weights[marks]) - factor * column[marks].clip(-1e30, 1e30)
        misfits[factor] = np.std(log_widths - line @ np.linalg.lstsq(line, log_widths)[0])
    best, second, _ = sorted(misfits, key=misfits.__getitem__)
    return best if misfits[best] < tuning.CLEARLY_BETTER * misfits[second] else None


def check_weights_die_away(weights: Floats, facts: Facts) -> None:
    """Warn unless the weights end as those of a finished PolyChord run do."""
    means = [block.mean() for block in np.array_split(weights, min(50, len(weights)))]
    if np.ptp(weights) > 0 and means[-1] >= 0.1 * max(means):
        text = (
            "the weights are still large in the last rows: the run is unfinished, or its file is cut short."
        )
        facts.warn(UNFINISHED, text)


def checked_last_points(run: NestedRun) -> NestedRun:
    """The run, with a warning unless it ends as a whole one does: in live points that nothing replaced."""
    final = np.sum(run.log_l > run.log_l_birth.max())
    if final >= min(run.nlive[0], np.median(run.nlive)) / 2 or run.weights[-run.nlive[0] :].sum() < 0.01:
        return run
    text = (
        "the final live points are missing: the run is unfinished or its file is cut short, and these "
        "numbers leave out the peak of the likelihood."
    )
    return run.with_warnings(Note(UNFINISHED, text))


def rebuilt(posterior: WeightedRun, nlive: Floats | int, facts: Facts) -> Run:
    """The nested run with this live count, if it reproduces the sampler's own weights and evidence."""
    if np.any(posterior.log_l[1:] < posterior.log_l[:-1]):
        return posterior
    nested = facts.counted_run(posterior.log_l, nlive, posterior.stored.loader)
    if len(nested) != len(posterior):
        return posterior
    moved = np.abs(nested.weights - posterior.weights).sum() / 2
    log_z, logged = np.logaddexp.reduce(nested.log_widths + nested.log_l), facts.log_z
    other_evidence = logged and abs(log_z - logged.value) > max((logged.error or 0) / 2, LOG_Z_ROUNDING)
    return posterior if moved > tuning.SAME_POSTERIOR or other_evidence else nested
