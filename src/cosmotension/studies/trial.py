"""A trial call of each likelihood before any run starts: it finds misspelt parameters, and the cost."""

import difflib
import time
from collections.abc import Sequence

import numpy as np

from cosmotension.model.arrays import Floats
from cosmotension.model.errors import InputError
from cosmotension.model.parameters import UnknownParameter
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


def _allowed_points(job: Job) -> Floats:
    prior = job.prior
    points = prior.transform(np.random.default_rng(0).random((_PRIOR_DRAWS, len(prior.names))))
    return points[prior.allows(points)]


def _evaluate(job: Job, points: Floats) -> Floats | None:
    columns = job.prior.columns(points)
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
    moved = points.copy()
    column = job.prior.names.index(name)
    moved[:, column] = np.roll(points[:, column], 1)
    before, after = _evaluate(job, points), _evaluate(job, moved)
    if before is None or after is None or not np.isfinite(before).any():
        return True
    return not np.array_equal(before, after, equal_nan=True)
