"""The derived parameters of a study's Cobaya inputs, as columns of its runs."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.cobaya_model import CobayaDataset
from cosmotension.core.dataset import Dataset
from cosmotension.core.parameters import Columns
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Recipe
from cosmotension.studies import tuning


def cobaya_labels(datasets: Sequence[Dataset]) -> dict[str, str]:
    """Each parameter's LaTeX, from the first input that gives any."""
    return {name: label for each in reversed(_inputs(datasets)) for name, label in each.labels.items()}


def derived_columns(
    datasets: Sequence[Dataset], points: Columns, executor: Executor | None = None
) -> dict[str, Floats]:
    """The inputs' derived parameters at some points. One that a theory code gives costs a call per point."""
    size = len(next(iter(points.values())))
    starts = range(0, size, tuning.POINTS_PER_TASK)
    tasks = [{name: points[name][i : i + tuning.POINTS_PER_TASK] for name in points} for i in starts]
    columns: dict[str, Floats] = {}
    for dataset in (each for each in reversed(_inputs(datasets)) if each.derived_names):
        pieces = executor.map(dataset.derived, tasks) if executor else map(dataset.derived, tasks)
        columns.update(zip(dataset.derived_names, np.vstack(list(pieces)).T, strict=True))
    return columns


def with_derived_columns(run: Run, datasets: Sequence[Dataset], executor: Executor | None) -> Run:
    """The run, with the inputs' derived parameters that it lacks."""
    names = [name for each in _inputs(datasets) for name in each.derived_names if name not in run]
    if not names:
        return run
    found: dict[bytes, dict[str, Floats]] = {}  # for each stage of the run, known by its points

    def column(name: str, points: Columns) -> Floats:
        stage = np.array([points[each] for each in sampled]).tobytes()
        if stage not in found:
            found[stage] = derived_columns(datasets, points, executor)
        return found[stage][name]

    sampled = run.prior.sampled or ()
    recipes = {name: Recipe.column(name) for name in run.names}
    return run.with_columns(recipes | {name: Recipe(run.names, partial(column, name)) for name in names})


def _inputs(datasets: Sequence[Dataset]) -> list[CobayaDataset]:
    return [each for each in datasets if isinstance(each, CobayaDataset)]
