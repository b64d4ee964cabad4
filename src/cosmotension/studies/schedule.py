"""Making the runs that a store lacks, in the order and the way that keeps the workers busy."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from cosmotension.core.likelihood import Likelihood
from cosmotension.core.probes import probe_points
from cosmotension.cosmology.registry import load_dataset
from cosmotension.cosmology.theory.exact import CambTheory
from cosmotension.studies import tuning
from cosmotension.studies.grid import Job
from cosmotension.studies.store import Store
from cosmotension.studies.workers import Workers, attempt


def make_runs(jobs: Sequence[Job], store: Store, workers: Workers) -> Iterator[tuple[Job, Path | Exception]]:
    """Each distinct job as it ends, with its run's file or its error.

    With the importance method, a joint run starts from its separate runs, and one on CAMB from the emulated.

    Raises:
        InputError: Before any sampling, if a likelihood cannot be called.
    """
    first: dict[str, Job] = {}
    for job in jobs:
        first.setdefault(job.key, job)
    paths, cost = {}, {}
    for key, job in first.items():
        if path := store.find(job):
            paths[key] = path
            yield job, path
        else:
            cost[job] = _seconds_per_point(job)

    starts = {job: _starts(job, jobs) for job in cost}
    helpers = {each.key: each for listed in starts.values() for each in listed if each.key not in first}
    for (job, _), outcome in workers.each(
        partial(_make, store), [(x, []) for x in helpers.values()], "Emulating"
    ):
        if isinstance(outcome, Path):  # beyond its emulator, an exact run just goes without a start
            paths[job.key] = outcome

    # The longest first, so that no worker is left with one at the end.
    pending = sorted(cost, key=lambda job: -cost[job] * len(job.prior.names) ** 2)
    later = [job for job in pending if any(each.key in first for each in starts[job])]
    for wave in [job for job in pending if job not in later], later:
        tasks = {job: [paths[each.key] for each in starts[job] if each.key in paths] for job in wave}
        for job, outcome in _make_all(tasks, cost, store, workers):
            if isinstance(outcome, Path):
                paths[job.key] = outcome
            yield job, outcome


def _make_all(
    starts: Mapping[Job, list[Path]], cost: Mapping[Job, float], store: Store, workers: Workers
) -> Iterator[tuple[Job, Path | Exception]]:
    """Cheap runs side by side; then costly ones in turn, with the workers sharing each batch."""
    cheap = [(job, paths) for job, paths in starts.items() if cost[job] <= tuning.COSTLY_SECONDS]
    for (job, _), outcome in workers.each(partial(_make, store), cheap, "Sampling runs"):
        yield job, outcome
    for job, paths in starts.items():
        if cost[job] > tuning.COSTLY_SECONDS:
            executor = workers.for_batches()
            yield job, attempt(store.make, job, paths, executor=executor, progress=workers.progress)


def _make(store: Store, task: tuple[Job, list[Path]]) -> Path:
    return store.make(*task)


def _starts(job: Job, jobs: Sequence[Job]) -> list[Job]:
    if job.options.get("method") != "importance":
        return []
    built_in = [dataset for dataset in job.datasets if dataset.key]
    emulated = tuple(load_dataset(each.key) for each in built_in if each.theory == CambTheory.name)
    if emulated and (len(job.data) == 1 or len(built_in) == len(job.datasets)):
        names = tuple(each.key for each in emulated)
        return [replace(job, references=names, datasets=emulated, options={"seed": job.options["seed"]})]
    separate = {(name,) for name in job.data} - {job.data}
    return [each for each in jobs if each.setting == job.setting and each.data in separate]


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
