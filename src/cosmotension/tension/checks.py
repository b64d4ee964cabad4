"""Checks that a set of runs belongs together. Each takes the separate runs, then the joint one."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from cosmotension.model.errors import InputError
from cosmotension.runs.run import Run

_ABSURD_LOG_S, _ORDINARY_LOG_S = 100, (-50, 20)


def refuse_misplaced_joint(runs: Sequence[Run], labels: Sequence[str], mean_log_l: Sequence[float]) -> None:
    """Refuse the order given only if another one plainly fits."""
    if len(runs) < 3:  # against one run with duplicated parameters, the joint run has fewer by design
        return
    sampled = [set(run.info.sampled or ()) for run in runs]
    complete = [all(sampled) and each == set().union(*sampled) for each in sampled]
    log_s = [2 * each - sum(mean_log_l) for each in mean_log_l]
    for i in sorted(range(len(runs) - 1), key=lambda i: abs(log_s[i])):
        if complete[i] and not complete[-1]:
            reason = f"{labels[i]} has every run's sampled parameters and {labels[-1]} does not"
        elif (
            abs(log_s[-1]) > _ABSURD_LOG_S
            and _ORDINARY_LOG_S[0] < log_s[i] < _ORDINARY_LOG_S[1]
            and complete[i] >= complete[-1]
        ):
            reason = f"log S is {log_s[-1]:.0f} in this order, and {log_s[i]:.1f} in that one"
        else:
            continue
        paths = [run.info.source or label for run, label in zip(runs, labels, strict=True)]
        order = " ".join(paths[:i] + paths[i + 1 :])
        raise InputError(
            f"the joint run seems to be {labels[i]}, not {labels[-1]}: {reason}. "
            f"The order that fits is: {order} --joint {paths[i]}"
        )


def repeated_runs(runs: Sequence[Run], labels: Sequence[str]) -> list[str]:
    return [
        f"{first} and {second} are the same run given twice: the statistics need independent datasets."
        for (a, first), (b, second) in combinations(zip(runs, labels, strict=True), 2)
        if np.array_equal(a.log_l, b.log_l) and np.ptp(a.log_l[a.weights > 0]) > 0
    ]


def unequal_cuts(runs: Sequence[Run], labels: Sequence[str]) -> list[str]:
    """Runs that discarded different shares of the prior did not share one."""
    known = [
        (share, label)
        for run, label in zip(runs, labels, strict=True)
        if (share := run.info.allowed_fraction)
    ]
    for (a, first), (b, second) in combinations(known, 2):
        if abs(a.value - b.value) > max(
            4 * np.hypot(a.error or 0, b.error or 0), 0.05 * max(a.value, b.value)
        ):
            return [
                f"{first} kept {a.value:.1%} of its prior and {second} kept {b.value:.1%}: unless the cut "
                "is on a nuisance parameter, log R and log I may be off by "
                f"{abs(np.log(a.value / b.value)):.2f}."
            ]
    return []
