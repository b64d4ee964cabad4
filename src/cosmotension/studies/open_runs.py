"""A study's finished runs, of which only those last used are held in memory."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cosmotension.core.problem import InMemory
from cosmotension.formats import native
from cosmotension.runs.run import Run
from cosmotension.studies import tuning
from cosmotension.studies.cobaya_columns import cobaya_labels
from cosmotension.studies.grid import Job


class OpenRuns:
    """Each job's run, read from its file when it is asked for.

    Args:
        paths: The run files, by their jobs' keys.
        scratch: The folder that holds them, if they are not to be kept. It lasts as long as this does.
    """

    def __init__(self, paths: Mapping[str, Path], scratch: "TemporaryDirectory[str] | None" = None) -> None:
        self.paths, self._scratch = paths, scratch
        self._held: dict[Job, tuple[Run, int]] = {}

    def __contains__(self, job: Job) -> bool:
        return job.key in self.paths

    def __getitem__(self, job: Job) -> Run:
        self._held[job] = self._held.pop(job) if job in self._held else self._read(job)  # last used, so last
        while sum(size for _, size in self._held.values()) > tuning.HELD_BYTES and len(self._held) > 1:
            del self._held[next(iter(self._held))]
        return self._held[job][0]

    def file(self, job: Job) -> str:
        """Where the run is kept, or "" if it is not."""
        return "" if self._scratch else str(self.paths[job.key])

    def _read(self, job: Job) -> tuple[Run, int]:
        path, prior = self.paths[job.key], job.prior
        run = native.read(path).with_prior(stated=prior)  # a file cannot hold the cut, which is code
        pairs = zip(run.problem.data, job.datasets, strict=True)
        data = tuple(replace(record, code=InMemory(dataset)) for record, dataset in pairs)
        problem = replace(run.problem, data=data, model=prior.model)  # another model may have made it
        known = {"label": job.label, "labels": cobaya_labels(job.datasets), "source": self.file(job)}
        return run.with_info(problem=problem, **known), path.stat().st_size

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scratch": None}
