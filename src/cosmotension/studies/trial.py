"""A trial call of each likelihood before any run starts: it finds slips in the priors, and the cost."""

import difflib
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.errors import InputError
from cosmotension.core.parameters import UnknownParameter
from cosmotension.studies.sources import UserDataset
from cosmotension.studies.study import Job

_PRIOR_DRAWS = 2000
_SLOW_SECONDS = 0.05


def check_overrides(jobs: Sequence[Job]) -> None:
    """Refuse a prior that looks meant for a nuisance parameter, but misses it and so would do nothing."""
    nuisance = {name for job in jobs for dataset in job.datasets for name in dataset.prior.names}
    for prior_name, prior in {job.prior_name: job.shared_prior for job in jobs}.items():
        by_case = {name.casefold(): name for name in nuisance - set(prior.names)}
        for name in set(prior.names) - nuisance:
            near = difflib.get_close_matches(name.casefold(), by_case, n=1, cutoff=0.8)
            if near and not any(_uses(job, name) for job in jobs if job.prior_name == prior_name):
                raise InputError(
                    f"no dataset uses {name!r} in priors.{prior_name}. Did you mean {by_case[near[0]]!r}?"
                )


def check_shared_prior(jobs: Sequence[Job]) -> None:
    """Refuse a comparison in which one dataset's own prior changes what another is run under."""
    alone = {(job.data, job.prior_name): job for job in jobs}
    for joint in jobs:
        priors = [dataset.prior for dataset in joint.datasets if isinstance(dataset, UserDataset)]
        if len(joint.data) > 1 and any(each.names or each.where or each.derived for each in priors):
            for name in joint.data:
                _check_cuts(alone[(name,), joint.prior_name], joint)
                _check_likelihood(alone[(name,), joint.prior_name], joint)


def _check_cuts(side: Job, joint: Job) -> None:
    own = _columns_of(side, joint)

    def allowed(points: Floats) -> tuple[Bools, Bools]:
        return side.prior.allows(points[:, own]), joint.prior.allows(points)

    points = _prior_points(joint)
    alone, together = allowed(points)
    if np.array_equal(alone, together):
        return
    for name, column in zip(side.prior.names, own, strict=True):
        moved_alone, moved_together = allowed(_shuffled(points, column))
        cut_by_others = np.any(alone & moved_alone & (together != moved_together))
        if cut_by_others and (np.any(alone != moved_alone) or _uses(side, name)):
            raise InputError(
                f"in {joint.label}, another dataset's prior cuts {name!r}, which {side.label} uses uncut, so "
                "the runs would not share a prior. If the cut is prior knowledge, give it to every dataset; "
                "if it comes from the data, make it part of the likelihood (-inf where it is zero)."
            )


def _check_likelihood(side: Job, joint: Job) -> None:
    points = _allowed_points(joint)[:4]
    alone = _evaluate(side, points[:, _columns_of(side, joint)])
    together = _evaluate(replace(side, shared_prior=joint.prior), points)
    if alone is not None and together is not None and not np.allclose(alone, together, 1e-4, 2e-3, True):
        own = {*side.prior.names, *side.prior.derived}
        added = [name for name in (*joint.prior.names, *joint.prior.derived) if name not in own]
        raise InputError(
            f"the likelihood of {side.label} changes in {joint.label}: either it is random, or it reads a "
            f"parameter that another dataset adds ({', '.join(added) or 'none'}). Fix its seed, or rename "
            "that parameter, or list it among the shared ones."
        )


def seconds_a_point(job: Job) -> float:
    """The likelihood's cost in a batch. Faults other than a missing parameter are the sampler's to report."""
    points = _allowed_points(job)
    seconds = 0.0
    for size in (1, 2, 32):  # the first call may compile, and a slow likelihood needs no large batch
        start = time.perf_counter()
        _evaluate(job, points[:size])
        seconds = time.perf_counter() - start
        if size > 1 and seconds > _SLOW_SECONDS:
            break
    return seconds / size


def _prior_points(job: Job) -> Floats:
    return job.prior.transform(np.random.default_rng(0).random((_PRIOR_DRAWS, len(job.prior.names))))


def _allowed_points(job: Job) -> Floats:
    points = _prior_points(job)
    return points[job.prior.allows(points)]


def _columns_of(side: Job, joint: Job) -> list[int]:
    return [joint.prior.names.index(name) for name in side.prior.names]


def _shuffled(points: Floats, column: int) -> Floats:
    moved = points.copy()
    moved[:, column] = np.roll(points[:, column], 1)
    return moved


def _evaluate(job: Job, points: Floats) -> Floats | None:
    columns = job.prior.columns(points.copy())  # a likelihood may change its arrays in place
    try:
        return np.array([dataset.log_likelihood(columns) for dataset in job.datasets])
    except UnknownParameter as error:
        near = difflib.get_close_matches(error.name, job.shared_prior.names, n=1, cutoff=0.4)
        hint = f"Is {near[0]!r} meant to be {error.name!r}, or the reverse?" if near else "Add it there."
        raise InputError(
            f"{job.label} needs {error.name!r}, which priors.{job.prior_name} lacks. {hint}"
        ) from error
    except Exception:
        return None


def _uses(job: Job, name: str) -> bool:
    """Whether the likelihood changes with this parameter, or it cannot be told."""
    points = _allowed_points(job)[:4]
    before, after = _evaluate(job, points), _evaluate(job, _shuffled(points, job.prior.names.index(name)))
    if before is None or after is None or not np.isfinite(before).any():
        return True
    return not np.array_equal(before, after, equal_nan=True)
