"""Which parameters each separate run shares with the others, as far as names and priors tell."""

from collections.abc import Iterator, Sequence
from itertools import chain, permutations

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.quantities import QUANTITIES, could_be, is_generic
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Recipe
from cosmotension.tension.marginals import ANGLES, Marginal, common_columns, spanning
from cosmotension.tension.tuning import MOST_GUESSED_RUNS, SAME_RANGE


def shared_by_each(marginals: Sequence[Marginal], params: Sequence[str]) -> list[list[str]]:
    """For each separate run, the parameters that another one and the joint run (the last) have too."""
    *separate, joint = marginals
    runs = [each.run for each in marginals]
    sampled = {name for run in runs for name in run.prior.sampled or ()}
    allowed = [name for name in joint.usable if name in sampled or not sampled]
    if are_numbered(runs):
        allowed = list(params) or _leading(runs)
    return [
        [name for name in allowed if name in each.usable and sum(name in run for run in runs[:-1]) > 1]
        for each in separate
    ]


def across_bases(
    marginals: Sequence[Marginal], shared: Sequence[Sequence[str]]
) -> tuple[list[Marginal], list[list[str]]] | None:
    """The same, with a derived parameter in place of an angle that the runs sample in different forms.

    None if the runs have no such parameter.
    """
    angles = [{name for name in each.run.prior.sampled or () if could_be(name, ANGLES)} for each in marginals]
    completed = [list(names) for names in shared]
    if len(set().union(*angles)) < 2:
        return list(marginals), completed
    standard = [name for name in marginals[-1].run.names if could_be(name, QUANTITIES)]
    wider = [each.with_columns(standard) for each in marginals]
    for each, own, names in zip(wider, angles, completed, strict=False):
        if not own <= set(names):
            pair = [each, wider[-1]]
            stand_ins = spanning(pair, names, common_columns(pair))
            if not stand_ins:
                return None
            names.append(stand_ins[0])
    return wider, completed


def are_numbered(runs: Sequence[Run]) -> bool:
    """Whether columns are only numbered, and differ between the runs, so that names do not match them."""
    return len({run.names for run in runs}) > 1 and any(
        is_generic(name) for run in runs for name in run.names
    )


def _leading(runs: Sequence[Run]) -> list[str]:
    """Numbered columns usually begin with the shared ones, whose count follows from the runs' own."""
    *separate, joint = (run.free_names for run in runs)
    count = (sum(map(len, separate)) - len(joint)) // (len(separate) - 1)
    return list(joint[: max(count, 0)])


def as_guessed(marginals: Sequence[Marginal]) -> Iterator[list[Marginal]]:
    """The runs under the joint run's names, in each order that their own columns may have there."""
    *separate, joint = marginals
    shared = _leading([each.run for each in marginals])
    names = joint.run.free_names
    whole = joint.with_columns(names)
    for order in permutations(separate) if len(separate) <= MOST_GUESSED_RUNS else ():
        renamed, unused = [], iter(names[len(shared) :])
        for each in order:
            pairs = zip(each.run.free_names, chain(shared, unused), strict=False)
            recipes = {new: Recipe.column(own) for own, new in pairs}
            renamed.append(Marginal(each.run.with_columns(recipes), each.label, tuple(recipes)))
        yield [*renamed, whole]


def priors_confirm_the_guess(runs: Sequence[Run]) -> bool:
    """Whether nested runs' ranges show the joint run's columns to be the shared ones, then each run's own."""
    if any(run.log_widths is None for run in runs) or len(runs) > MOST_GUESSED_RUNS + 1:
        return False
    count = len(_leading(runs))
    *separate, joint = map(_ranges, runs)

    def same(first: Floats, second: Floats) -> bool:
        width = np.ptp(first, axis=1, keepdims=True)
        return first.shape == second.shape and bool(np.all(np.abs(first - second) < SAME_RANGE * width))

    return all(same(each[:count], joint[:count]) for each in separate) and any(
        same(np.vstack([each[count:] for each in order]), joint[count:]) for order in permutations(separate)
    )


def _ranges(run: Run) -> Floats:
    values = run.stored.columns(run.free_names)
    return np.column_stack([values.min(axis=0), values.max(axis=0)])
