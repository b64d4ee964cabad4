"""Runs of built-in data with no study file, kept in the user's cache so that they are made only once."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import platformdirs

from cosmotension.core.dataset import refuse_overlaps
from cosmotension.core.prior import Prior
from cosmotension.cosmology.models import load_model
from cosmotension.cosmology.registry import load_dataset
from cosmotension.runs.run import Run
from cosmotension.studies.grid import Setting, job_for
from cosmotension.studies.open_runs import OpenRuns
from cosmotension.studies.priors import SharedPrior
from cosmotension.studies.store import Store


def stored_run(
    names: Sequence[str],
    model: str = "lcdm",
    prior: Prior | None = None,
    *,
    alongside: Sequence[str] = (),
    seed: int = 0,
    folder: Path | None = None,
    progress: bool = True,
) -> Run:
    """The run of some built-in datasets together, which is sampled and stored if it is not stored yet.

    Args:
        names: The datasets.
        model: The name of the model.
        prior: Any distributions to use in place of the model's standard ranges.
        alongside: The datasets of the runs that it will be compared with. The model's cuts tie parameters
            together, so runs share a prior only if each is made with all of the data in mind.
        seed: The seed of the sampler.
        folder: Where runs are stored: by default, the user's cache. If that cannot be written, none is.
        progress: Whether to show a progress bar.
    """
    datasets = {name: load_dataset(name) for name in dict.fromkeys([*names, *alongside])}
    refuse_overlaps([datasets[name] for name in (*names, *(x for x in datasets if x not in names))])
    shared = SharedPrior(prior or Prior({}), load_model(model), datasets)
    job = job_for(tuple(names), Setting("given" if prior else "default", model), names, shared, seed, {})
    store = Store(folder or platformdirs.user_cache_path("cosmotension") / "runs")
    scratch, path = None, store.find(job)
    if path is None:
        if not _is_writable(store.folder):
            scratch = TemporaryDirectory(prefix="cosmotension-")
            store = Store(Path(scratch.name))
        path = store.make(job, progress=progress)
    return OpenRuns({job.key: path}, scratch)[job]


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
        return True
    return False
