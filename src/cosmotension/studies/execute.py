"""Run a study: make the runs that are not yet stored, then compare them."""

import os
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from cosmotension.core.errors import unknown
from cosmotension.core.likelihood import Likelihood
from cosmotension.core.probes import probe_points
from cosmotension.core.progress import counted
from cosmotension.formats import native
from cosmotension.runs.draws import generator
from cosmotension.runs.prior_change import Bounds, checked_bounds
from cosmotension.runs.tuning import DEFAULT_DRAWS
from cosmotension.studies import tuning
from cosmotension.studies.checks import check_grid
from cosmotension.studies.grid import Job, build_grid
from cosmotension.studies.results import StudyResult, StudyRun
from cosmotension.studies.store import Store
from cosmotension.studies.study import Study, load_study
from cosmotension.studies.user_code import naming_the_line
from cosmotension.studies.workers import local_pool, worker_count
from cosmotension.tension.compare import compare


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
    """Sample a study's datasets, alone and together, and compare them.

    Args:
        study: A TOML file, or the name of a built-in study.
        out: The folder in which runs are kept, reused and resumed. By default none is kept.
        seed: The seed of every random draw.
        workers: The number of local processes, by default one per core. No result depends on it.
        executor: Workers to use in their place.
        nlive: Live points, in place of the file's.
        refine: False stops after plain nested sampling.
        bounds: Limits that go to each `compare`.
        progress: Whether to show progress bars.

    Raises:
        InputError: If the study has a mistake, which is looked for before any sampling.
    """
    generator(DEFAULT_DRAWS, seed)
    study = study if isinstance(study, Study) else load_study(study)
    grid = build_grid(study, seed, {"nlive": nlive, "refine": refine})
    check_grid(grid)
    limits = checked_bounds(bounds)
    known = [name for job in grid.jobs for name in (*job.prior.names, *job.prior.derived)]
    for name in limits.keys() - set(known):
        raise unknown("parameter", name, known)

    runs = {}
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory()) if out is None else out
        store = Store(Path(folder).expanduser().resolve())
        paths = _make_runs(grid.jobs, store, worker_count(workers), executor, progress)
        for job in grid.jobs:
            run = native.read(paths[job.key]).with_prior(stated=job.prior)  # a file cannot hold the cut
            run = run.with_info(label=job.label, source="" if out is None else run.info.source)
            stats = vars(run.stats(seed=seed))
            runs[job] = StudyRun(**stats, data=job.data, prior=job.prior_name, run=run, job=job)
    comparisons = []
    for cell in grid.cells:
        joint = runs[cell.joint].run
        own = {name: pair for name, pair in limits.items() if name in joint}
        comparison = compare(*(runs[side].run for side in cell.sides), joint=joint, bounds=own, seed=seed)
        comparisons.append(replace(comparison, between=cell.between, prior=cell.joint.prior_name))
    return StudyResult(study, grid, tuple(runs.values()), tuple(comparisons))


def _make_runs(
    jobs: Sequence[Job], store: Store, workers: int, executor: Executor | None, progress: bool
) -> dict[str, Path]:
    """Every job's run file, by its key."""
    distinct = {job.key: job for job in reversed(jobs)}
    paths = {key: path for key, job in distinct.items() if (path := store.find(job))}
    cost = {job: _seconds_per_point(job) for key, job in distinct.items() if key not in paths}
    # The longest first, so that no worker is left with one at the end.
    pending = sorted(cost, key=lambda job: -cost[job] * len(job.prior.names) ** 2)
    costly = [job for job in pending if cost[job] > tuning.COSTLY_SECONDS]
    cheap = [job for job in pending if job not in costly]

    with ExitStack() as stack:
        if executor is None and (size := workers if costly else min(workers, len(cheap))) > 1:
            executor = stack.enter_context(local_pool(size))
        if executor and cheap:
            futures = {executor.submit(store.make, job): job for job in cheap}
            finished = as_completed(futures)
            for future in counted(finished, "Sampling runs", len(futures)) if progress else finished:
                paths[futures[future].key] = future.result()
        for job in costly if executor else pending:
            paths[job.key] = store.make(job, executor=executor, progress=progress)
    return paths


def _seconds_per_point(job: Job) -> float:
    likelihood = Likelihood(job.datasets, job.shared_prior)
    points = probe_points(likelihood.prior)
    points = points[likelihood.prior.allows(points)]
    for size in (1, 2, 32) if len(points) else ():  # the first call may compile
        start = time.perf_counter()
        likelihood(points[:size])
        seconds = time.perf_counter() - start
        if size == 32 or (size > 1 and seconds > tuning.SLOW_SECONDS):
            return seconds / size
    return 0.0
