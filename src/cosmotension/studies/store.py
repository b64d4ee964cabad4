"""A study's runs on disk: made once, resumed if interrupted, and reused only while they are still right."""

import hashlib
import itertools
import re
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock
from threadpoolctl import threadpool_limits

import cosmotension
from cosmotension.core.calling import LOG_ZERO
from cosmotension.core.errors import InputError
from cosmotension.core.likelihood import Likelihood
from cosmotension.formats import native
from cosmotension.runs.run import Run
from cosmotension.studies.sources import UserDataset, naming_the_line
from cosmotension.studies.study import Job

_CUT_POINTS = 2000
_CHECK_POINTS, _THOROUGH_POINTS = 16, 2048
_THOROUGH_SECONDS = 1.0


class Store:
    """A folder of run files. A run is never overwritten: one whose likelihood changed gets a new name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, job: Job) -> Run | None:
        """The stored run for this job, if the likelihood still returns its values."""
        for path in sorted(self.folder.glob(f"*-{_key(job)}*.h5")):
            try:
                run = native.read(path)
            except InputError:  # damaged: it stays for its owner to look at, and the run is made again
                continue
            if _still_holds(run, job):
                return run
        return None

    @naming_the_line()  # here too, since a traceback does not come back from a worker
    def make(self, job: Job, *, executor: Executor | None = None, progress: bool = False) -> Path:
        """Sample and store the run, unless another process does so first."""
        key = _key(job)
        with self._writing(key):
            if run := self.find(job):
                return Path(run.info.source)
            checkpoint = self.folder / f".{key}.checkpoint"
            resumed = checkpoint.exists()
            run = _sampled(job, checkpoint, executor, progress)
            if resumed and not _still_holds(run, job):  # an edit that the checkpoint's few spot checks missed
                checkpoint.replace(checkpoint.with_suffix(".stale"))
                run = _sampled(job, checkpoint, executor, progress)
            stem = re.sub(r"[^\w+]+", "_", f"{job.label[:60]} {job.prior_name[:30]}")
            names = (f"{stem}-{key}{f'-{n}' if n > 1 else ''}.h5" for n in itertools.count(1))
            path = next(self.folder / name for name in names if not (self.folder / name).exists())
            native.write(run.with_info(label=job.label), path)
            checkpoint.unlink(missing_ok=True)
        return path

    @contextmanager
    def _writing(self, key: str) -> Iterator[None]:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / f".{key}.lock"):
                yield
        except OSError as error:
            cause = error.strerror or error
            raise InputError(
                f"cannot write in {self.folder}: {cause}. Choose another --out, or make room."
            ) from error


def _sampled(job: Job, checkpoint: Path, executor: Executor | None, progress: bool) -> Run:
    from cosmotension.sampling.sample import sample

    options = {**job.settings, "checkpoint": checkpoint, "executor": executor, "progress": progress}
    # One BLAS thread: the cores go to whole runs, and the result does not depend on their number.
    with threadpool_limits(1):
        return sample(job.datasets, job.shared_prior, **options)


def _key(job: Job) -> str:
    """A digest of the data's names, the prior, the settings and the package's version."""
    digest = hashlib.sha256(f"{cosmotension.__version__} {job.identity}".encode())
    prior = job.prior
    if prior.where:  # a cut is code, so it is known by what it allows
        points = prior.transform(np.random.default_rng(0).random((_CUT_POINTS, len(prior.names))))
        digest.update(prior.allows(points).tobytes())
    return digest.hexdigest()[:12]


def _still_holds(run: Run, job: Job) -> bool:
    """A user's edit may touch only a tail of the posterior, so their code is tried at more points."""
    theirs = any(isinstance(dataset, UserDataset) for dataset in job.datasets)
    count, start = _CHECK_POINTS, time.perf_counter()
    while _holds_at(count, run, job):
        if not theirs or count >= _THOROUGH_POINTS or time.perf_counter() - start > _THOROUGH_SECONDS:
            return True
        count *= 2
    return False


def _holds_at(count: int, run: Run, job: Job) -> bool:
    """Whether log L and the derived parameters are as stored, across the run and its posterior."""
    steps = (np.arange(count) + 0.5) / count
    rows = np.unique(
        np.append((steps * len(run)).astype(int), np.searchsorted(np.cumsum(run.weights), steps))
    )
    prior = job.prior
    theta = np.column_stack([run[name][rows] for name in prior.names])
    if not prior.allows(theta).all() or not set(prior.derived) <= set(run.names):
        return False
    columns = prior.columns(theta)
    now = Likelihood(job.datasets, job.shared_prior)(theta)
    # Single-precision likelihoods round differently in batches of other sizes.
    peak = run.log_l.max()
    same = np.allclose(now.clip(LOG_ZERO) - peak, run.log_l[rows].clip(LOG_ZERO) - peak, rtol=1e-4, atol=2e-3)
    return same and all(np.allclose(columns[name], run[name][rows], 1e-4, 0, True) for name in prior.derived)
