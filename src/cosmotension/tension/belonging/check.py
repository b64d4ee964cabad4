"""Refuse runs that do not belong together, with the cause and a way forward."""

from collections.abc import Sequence

from cosmotension.core.errors import InputError
from cosmotension.core.same_data import match_data
from cosmotension.runs.draws import Draws
from cosmotension.runs.run import Run
from cosmotension.tension.belonging import records
from cosmotension.tension.marginals import Marginal
from cosmotension.tension.tuning import ABSURD_LOG_S, ORDINARY_LOG_S
from cosmotension.tension.verdict import Qualifier, listed


def check_joint(
    runs: Sequence[Run], marginals: Sequence[Marginal], drawn: Sequence[Draws], trust_joint: bool
) -> list[Qualifier]:
    """Refuse a joint run (the last) that is not that of the others, unless it is trusted."""
    labels = [each.label for each in marginals]
    *separate, joint = runs
    match = match_data([run.problem for run in separate], joint.problem, labels[-1], listed(labels[:-1]))
    cause = (
        records.repeated_run(runs, labels) or records.shared_data(separate, labels[:-1]) or match.difference
    )
    if not cause and not match.certain:
        cause = records.other_model(runs, labels) or records.other_parameters(runs, labels)
    meant = None if match.certain else _joint_by_log_l(drawn)
    if meant is not None and meant != len(runs) - 1:
        cause = (
            f"the joint run seems to be {labels[meant]}. The order that fits is: {_order(marginals, meant)}"
        )
    if not cause:
        return []
    if trust_joint:
        return [Qualifier("trusted-joint", "joint run taken on trust", f"This takes on trust that {cause}.")]
    raise InputError(f"the runs do not belong together: {cause}.")


def check_separate(
    runs: Sequence[Run], marginals: Sequence[Marginal], drawn: Sequence[Draws], params: Sequence[str]
) -> list[Qualifier]:
    """Refuse runs that are not of independent data under one model."""
    labels = [each.label for each in marginals]
    if (meant := _joint_by_log_l(drawn)) is not None:
        raise InputError(f"{labels[meant]} seems to be the joint run. Give: {_order(marginals, meant)}")
    if cause := records.shared_data(runs, labels) or (not params and records.other_model(runs, labels)):
        raise InputError(f"the runs do not belong together: {cause}.")
    return []


def _joint_by_log_l(drawn: Sequence[Draws]) -> int | None:
    """The one run whose ⟨log L⟩ is plainly the sum of the others'."""
    means = [float(each.mean_log_l.mean()) for each in drawn]
    log_s = [2 * mean - sum(means) for mean in means]
    best, second, *others = sorted(range(len(drawn)), key=lambda i: abs(log_s[i]))
    low, high = ORDINARY_LOG_S
    return best if others and low < log_s[best] < high and abs(log_s[second]) > ABSURD_LOG_S else None


def _order(marginals: Sequence[Marginal], joint: int) -> str:
    paths = [each.run.info.source or each.label for each in marginals]
    return f"{' '.join(paths[:joint] + paths[joint + 1 :])} --joint {paths[joint]}"
