"""Run a study: make the runs that are not yet stored, then compare them."""

import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from cosmotension.core.errors import unknown
from cosmotension.core.estimate import Posterior
from cosmotension.core.progress import counted
from cosmotension.formats import native
from cosmotension.runs.draws import generator
from cosmotension.runs.prior_change import Bounds, checked_bounds
from cosmotension.runs.run import Run, Stats
from cosmotension.studies.sources import naming_the_line
from cosmotension.studies.store import Store
from cosmotension.studies.study import Job, Study, load_study
from cosmotension.studies.trial import check_overrides, check_shared_prior, seconds_a_point
from cosmotension.studies.workers import local_pool, worker_count
from cosmotension.tension.compare import compare
from cosmotension.tension.comparison import Comparison

COSTLY_SECONDS = 1e-3
"""Above this cost a point, workers share each batch of one run; below it, each takes whole runs."""


@dataclass(frozen=True, repr=False)
class StudyRun(Stats):
    """One of a study's runs, with its statistics."""

    data: tuple[str, ...]
    prior: str
    run: Run
    job: Job

    @property
    def parameters(self) -> dict[str, Posterior]:
        return self.run.parameters

    def __repr__(self) -> str:
        return f"{self.job.label} under {self.prior}: {super().__repr__()}"


@dataclass(frozen=True, repr=False)
class StudyResult:
    study: Study
    runs: tuple[StudyRun, ...]
    comparisons: tuple[Comparison, ...]
    """In the file's order, each under every prior."""

    def __repr__(self) -> str:
        lines = (f"\n{each.prior}: {each!r}" for each in self.comparisons)
        return f"Study {self.study.name}: {len(self.runs)} runs" + "".join(lines)


@naming_the_line()
def run_study(
    study: str | os.PathLike[str] | Study,
    *,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    nlive: int | None = None,
    refine: bool | None = None,
    bounds: Bounds | None = None,
    progress: bool = True,
) -> StudyResult:
    """Run a TOML study, or a built-in one by name.

    Runs are kept under `out`, if it is given, and are reused or resumed from there. The work goes
    to `executor`, or else to `workers` local processes; the results do not depend on either.
    `nlive` and `refine` override the file's [sampler] table. `bounds` go to each `compare`.
    """
    generator(1000, seed)
    study = study if isinstance(study, Study) else load_study(study)
    jobs = study.jobs(seed, nlive=nlive, refine=refine)
    check_overrides(jobs)
    check_shared_prior(jobs)
    limits = checked_bounds(bounds)
    known = dict.fromkeys(name for job in jobs for name in (*job.prior.names, *job.prior.derived))
    if strays := [name for name in limits if name not in known]:
        raise unknown("parameter", strays[0], known)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out
        made = _runs(
            jobs, Store(Path(folder).expanduser().resolve()), worker_count(workers), executor, progress
        )

    runs = {}
    for job in jobs:
        run = made[job.identity]
        # A file cannot hold the prior's cut, which is code.
        run = run.with_info(label=job.label, source="" if out is None else run.info.source)
        run = run.with_prior(stated=job.prior)
        stats = vars(run.stats(seed=seed))
        runs[job.data, job.prior_name] = StudyRun(
            **stats, data=job.data, prior=job.prior_name, run=run, job=job
        )
    comparisons = []
    for table in study.file.compare:
        for prior in study.priors:
            separate = [runs[(name,), prior].run for name in table.between]
            joint = runs[tuple(table.between), prior].run
            own = {name: pair for name, pair in limits.items() if name in joint.names}
            comparison = compare(*separate, joint=joint, bounds=own, seed=seed)
            warnings = (*study.overlaps(table.between), *comparison.warnings)
            comparisons.append(
                replace(comparison, between=tuple(table.between), prior=prior, warnings=warnings)
            )
    return StudyResult(study, tuple(runs.values()), tuple(comparisons))


def _runs(
    jobs: Sequence[Job], store: Store, workers: int, executor: Executor | None, progress: bool
) -> dict[str, Run]:
    """Every job's run, by identity."""
    distinct = {job.identity: job for job in reversed(jobs)}
    cost = {identity: seconds_a_point(job) for identity, job in distinct.items()}
    runs = {identity: run for identity, job in distinct.items() if (run := store.find(job))}
    # The longest first, so that no worker is left with one at the end.
    pending = sorted(distinct.keys() - runs, key=lambda key: -cost[key] * len(distinct[key].prior.names) ** 2)
    costly = [key for key in pending if cost[key] > COSTLY_SECONDS]
    cheap = [key for key in pending if key not in costly]

    with ExitStack() as stack:
        if executor is None and (size := workers if costly else min(workers, len(cheap))) > 1:
            executor = stack.enter_context(local_pool(size))
        if executor and cheap:
            paths = _side_by_side([distinct[key] for key in cheap], store, executor, progress)
        else:
            paths = [store.make(distinct[key], progress=progress) for key in cheap]
        paths += [store.make(distinct[key], executor=executor, progress=progress) for key in costly]
    return runs | dict(zip(cheap + costly, map(native.read, paths), strict=True))


def _side_by_side(jobs: Sequence[Job], store: Store, executor: Executor, progress: bool) -> list[Path]:
    futures = [executor.submit(store.make, job) for job in jobs]
    finished = as_completed(futures)
    for future in counted(finished, "Sampling runs", len(futures)) if progress else finished:
        future.result()  # the first failure stops the study
    return [future.result() for future in futures]
