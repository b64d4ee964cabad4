"""Runs with different cuts do not share a prior, unless the cuts are on nuisance parameters."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations

import numpy as np

from cosmotension.core.parameters import UnknownParameter
from cosmotension.core.prior import Cut, Prior
from cosmotension.runs.prior_change import all_cuts
from cosmotension.runs.run import Run


def lacking_cuts(runs: Sequence[Run]) -> dict[int, Cut]:
    """By each run's place, the other runs' cuts that rule out some of its points."""
    priors = [run.info.prior or Prior({}) for run in runs]
    lacking: dict[int, list[Prior]] = {}
    for (i, own), (_, other) in permutations(enumerate(priors), 2):
        if other.where not in (None, own.where):
            with suppress(UnknownParameter):  # the cut is on parameters that this run does not have
                if not all_cuts([other])(runs[i].columns()).all():
                    lacking.setdefault(i, []).append(other)
    return {i: all_cuts(others) for i, others in lacking.items()}


def unshared_cut(runs: Sequence[Run], labels: Sequence[str]) -> str | None:
    """A cut whose code is gone is surely on shared parameters if a less cut run has all of its run's."""
    for more, less, difference, _ in _unequal(runs, labels, errors=5, least=0.01):
        if (
            more.info.prior
            and less.info.prior
            and {*(more.prior.sampled or [""])} <= {*less.info.prior.names}
        ):
            return difference
    return None


def unequal_cuts(runs: Sequence[Run], labels: Sequence[str]) -> list[str]:
    """The warning for cuts that differ, and may or may not be on shared parameters."""
    return [
        f"{difference}: unless the cut is on a nuisance parameter, log R and log I may be off by {gap:.2f}."
        for _, _, difference, gap in _unequal(runs, labels, errors=4, least=0.05)
    ][:1]


def _unequal(
    runs: Sequence[Run], labels: Sequence[str], *, errors: float, least: float
) -> Iterator[tuple[Run, Run, str, float]]:
    """Pairs of which the first kept less of its prior: the runs, that in words, and the log of the ratio."""
    for (more, first), (less, second) in permutations(zip(runs, labels, strict=True), 2):
        a, b = more.prior.allowed_fraction, less.prior.allowed_fraction
        if (
            a
            and b
            and b.value - a.value > max(errors * np.hypot(a.error or 0, b.error or 0), least * b.value)
        ):
            difference = f"{first} kept {a.value:.1%} of its prior and {second} kept {b.value:.1%}"
            yield more, less, difference, float(np.log(b.value / a.value))
