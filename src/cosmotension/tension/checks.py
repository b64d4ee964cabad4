"""Checks that a set of runs belongs together. Each takes the separate runs, then the joint one."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.runs.run import Run

_ABSURD_LOG_S, _ORDINARY_LOG_S = 100, (-50, 20)


def refuse_misplaced_joint(runs: Sequence[Run], labels: Sequence[str], mean_log_l: Sequence[float]) -> None:
    """Refuse the order given only if another one plainly fits."""
    if len(runs) < 3:  # against one run with duplicated parameters, the joint run has fewer by design
        return
    sampled = [set(run.prior.sampled or ()) for run in runs]
    complete = [all(sampled) and each == set().union(*sampled) for each in sampled]
    log_s = [2 * each - sum(mean_log_l) for each in mean_log_l]
    for i in sorted(range(len(runs) - 1), key=lambda i: abs(log_s[i])):
        if complete[i] and not complete[-1]:
            reason = f"{labels[i]} has every run's sampled parameters and {labels[-1]} does not"
        elif abs(log_s[-1]) > _ABSURD_LOG_S and _is_ordinary(log_s[i]) and complete[i] >= complete[-1]:
            reason = f"log S is {log_s[-1]:.0f} in this order, and {log_s[i]:.1f} in that one"
        else:
            continue
        paths = [run.info.source or label for run, label in zip(runs, labels, strict=True)]
        order = " ".join(paths[:i] + paths[i + 1 :])
        raise InputError(
            f"the joint run seems to be {labels[i]}, not {labels[-1]}: {reason}. "
            f"The order that fits is: {order} --joint {paths[i]}"
        )


def forgotten_joint(labels: Sequence[str], mean_log_l: Sequence[float]) -> list[str]:
    """Of runs given as separate, one whose ⟨log L⟩ is plainly the sum of the others'."""
    log_s = [2 * each - sum(mean_log_l) for each in mean_log_l]
    *others, best = sorted(range(len(labels)), key=lambda i: -abs(log_s[i]))
    if len(others) < 2 or abs(log_s[others[-1]]) < _ABSURD_LOG_S or not _is_ordinary(log_s[best]):
        return []
    return [
        f"the mean log L of {labels[best]} is close to the sum of the others'. If it is their joint run, "
        "this result counts every dataset twice: give it with --joint."
    ]


def _is_ordinary(log_s: float) -> bool:
    return _ORDINARY_LOG_S[0] < log_s < _ORDINARY_LOG_S[1]


def repeated_runs(runs: Sequence[Run], labels: Sequence[str]) -> list[str]:
    return [
        f"{first} and {second} are the same run given twice: the statistics need independent datasets."
        for (a, first), (b, second) in combinations(zip(runs, labels, strict=True), 2)
        if np.array_equal(a.log_l, b.log_l) and np.ptp(a.log_l[a.weights > 0]) > 0
    ]
