"""Whether one run's data are those of other runs together, as far as their records tell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.probes import ABSOLUTE_ROUNDING, same_log_l
from cosmotension.core.problem import DataRecord, Problem


@dataclass(frozen=True)
class DataMatch:
    """`difference` says in words how the data differ. With none, `certain` says that they are the same."""

    difference: str | None = None
    certain: bool = False


@dataclass(frozen=True, eq=False)
class _Probed:
    """A dataset, with its log L at the probe points that all the runs share: None if there are none."""

    record: DataRecord
    log_l: Floats | None


def match_data(parts: Sequence[Problem], whole: Problem, whole_name: str, parts_name: str) -> DataMatch:
    """Hold the datasets of `whole` against those of all the `parts`. The names are for the message.

    Built-in datasets are known by their keys, and users' own by their values at the probe points. Those
    that find no partner may still match as a sum, as when the joint likelihood is one function.
    """
    if not all(problem.data for problem in (*parts, whole)):
        return DataMatch()
    rows = _shared_probe_rows(parts, whole)
    extra = _probed(whole, rows)
    missing, pairs = [], []
    for dataset in (each for part in parts for each in _probed(part, rows)):
        partner = next((each for each in extra if _is_same(dataset, each)), None)
        if partner is None:
            missing.append(dataset)
        else:
            extra.remove(partner)
            pairs.append((dataset, partner))

    for ours, theirs in pairs:
        if difference := _difference_in_use(ours.record, theirs.record, whole_name, parts_name):
            return DataMatch(difference)
    certain = all(ours.record.key or _rules_out_an_offset([ours], [theirs]) for ours, theirs in pairs)
    unmatched = missing + extra
    if not unmatched:
        return DataMatch(certain=certain)
    if all(each.log_l is not None for each in unmatched):
        if same_log_l(_total(missing), _total(extra)):
            return DataMatch(certain=certain and _rules_out_an_offset(missing, extra))
        paired = [ours for ours, _ in pairs]
        if same_log_l(_total(missing + paired), _total(extra + paired)):
            return DataMatch()  # a likelihood of zero at the probe points hides what it is added to
    elif not all(each.record.key for each in unmatched):
        return DataMatch()  # a user's dataset, with no values to know it by
    return DataMatch(_unmatched_in_words(missing, extra, whole_name, parts_name))


def _shared_probe_rows(parts: Sequence[Problem], whole: Problem) -> list[int]:
    """The rows that stand for the same points in every run: none, unless they sample under one prior."""
    sampled = {name for part in parts for name in part.prior.sampled or ()}
    if not sampled <= set(whole.prior.sampled or ()):
        return []
    if any(part.prior.differing_distributions(whole.prior) for part in parts):
        return []
    return [row for row in whole.probe_rows if all(row in part.probe_rows for part in parts)]


def _probed(problem: Problem, rows: Sequence[int]) -> list[_Probed]:
    places = [problem.probe_rows.index(row) for row in rows]
    return [
        _Probed(record, np.array(record.probes)[places] if rows and record.probes else None)
        for record in problem.data
    ]


def _is_same(first: _Probed, second: _Probed) -> bool:
    if first.record.key and second.record.key:
        return first.record.key == second.record.key
    return first.log_l is not None and second.log_l is not None and same_log_l(first.log_l, second.log_l)


def _difference_in_use(ours: DataRecord, theirs: DataRecord, whole_name: str, parts_name: str) -> str | None:
    """How a built-in dataset that is in both runs still has two likelihoods."""
    if not (ours.key and theirs.key):
        return None
    if ours.theory != theirs.theory:
        return (
            f"{ours.name} uses the {theirs.theory} theory in {whole_name}, and {ours.theory} in {parts_name}"
        )
    if ours.reads is None or theirs.reads is None:
        return None
    for name in sorted(set(ours.reads) ^ set(theirs.reads)):
        free, fixed = (parts_name, whole_name) if name in ours.reads else (whole_name, parts_name)
        return f"{ours.name} has {name} free in {free}, but not in {fixed}"
    return None


def _total(datasets: Sequence[_Probed]) -> Floats:
    return np.asarray(sum(each.log_l for each in datasets if each.log_l is not None), dtype=float)


def _rules_out_an_offset(first: Sequence[_Probed], second: Sequence[_Probed]) -> bool:
    """Far from the peak, a relative tolerance could hide a constant that matters to log S."""
    with np.errstate(invalid="ignore"):
        return bool(np.any(np.abs(_total(first) - _total(second)) < ABSOLUTE_ROUNDING))


def _unmatched_in_words(
    missing: Sequence[_Probed], extra: Sequence[_Probed], whole_name: str, parts_name: str
) -> str:
    lacked, added = (" + ".join(each.record.name for each in group) for group in (missing, extra))
    if not extra:
        return f"{whole_name} lacks {lacked}, which is in {parts_name}"
    if not missing:
        return f"{whole_name} holds {added}, which is not in {parts_name}"
    return f"the log L of {added} in {whole_name} is not that of {lacked} in {parts_name}, at the same points"
