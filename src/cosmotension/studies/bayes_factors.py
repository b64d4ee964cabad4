"""Which model each set of data prefers."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from cosmotension.core.estimate import Estimate
from cosmotension.formats import native
from cosmotension.studies.grid import Job
from cosmotension.studies.results import Failure, ModelComparison, StudyRun
from cosmotension.studies.store import Store
from cosmotension.studies.user_code import naming_the_line
from cosmotension.studies.workers import Workers

BEST_FIT = "best fit"


def best_fits(
    jobs: Sequence[Job], paths: Mapping[str, Path], store: Store, workers: Workers, failures: list[Failure]
) -> dict[str, float]:
    """The least χ², by job key, for data whose run differs between models. It adds to `failures`."""
    rivals: dict[object, dict[str, Job]] = defaultdict(dict)
    for job in jobs:
        rivals[job.data, job.setting.prior].setdefault(job.key, job)
    wanted = {key: job for by_key in rivals.values() if len(by_key) > 1 for key, job in by_key.items()}
    found = {key: store.recall(BEST_FIT, [paths[key]]) for key in wanted}
    pending = [(job, paths[key]) for key, job in wanted.items() if found[key] is None]
    for (job, path), outcome in workers.each(_least_chi2, pending, "Finding best fits"):
        if isinstance(outcome, Exception):
            failures.append(Failure.of(f"the best fit to {job.label}", job.setting, outcome))
        else:
            found[job.key] = outcome
            store.keep(BEST_FIT, [path], outcome)
    return {key: chi2 for key, chi2 in found.items() if chi2 is not None}


@naming_the_line()
def _least_chi2(task: tuple[Job, Path]) -> float:
    """−2 log L at its best, with the pull of any Gaussian priors, which stand for measurements."""
    from cosmotension.sampling.best_fit import best_fit

    job, path = task
    with threadpool_limits(1):
        start, seed = native.read(path), job.options["seed"]
        fit = best_fit(job.datasets, job.shared_prior, start=start, seed=seed)
    return fit.prior_chi2 - 2 * fit.log_l


def compare_models(
    runs: Sequence[StudyRun], first: str, best_chi2: Mapping[str, float]
) -> tuple[ModelComparison, ...]:
    """Each run against that of the same data and prior in the `first` model. `best_chi2` is by job key."""
    return tuple(
        _against(run, base, best_chi2)
        for base in runs
        if base.model == first
        for run in runs
        if (run.data, run.prior) == (base.data, base.prior) and run is not base
    )


def _against(run: StudyRun, base: StudyRun, best_chi2: Mapping[str, float]) -> ModelComparison:
    names = run.data, run.prior, str(run.model), str(base.model)
    if run.job.key == base.job.key:  # the data read nothing that tells the two apart
        return ModelComparison(*names, Estimate(0.0, 0.0), Estimate(0.0, 0.0), 0.0)
    ours, theirs = best_chi2.get(run.job.key), best_chi2.get(base.job.key)
    delta_chi2 = None if ours is None or theirs is None else ours - theirs
    return ModelComparison(*names, _change(run.log_z, base.log_z), _change(run.d_kl, base.d_kl), delta_chi2)


def _change(new: Estimate | None, old: Estimate | None) -> Estimate:
    assert new is not None and old is not None  # our sampler always gives an evidence
    return Estimate(new.value - old.value, math.hypot(new.error or 0, old.error or 0))
