"""Check a study's emulated likelihoods against CAMB, by importance sampling its posteriors."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.errors import InputError, require
from cosmotension.core.estimate import Estimate
from cosmotension.core.progress import counted
from cosmotension.cosmology.registry import DATASET_NAMES, load_dataset
from cosmotension.studies.runner import StudyResult, StudyRun
from cosmotension.studies.workers import local_pool, worker_count
from cosmotension.tension.comparison import joint_minus_separate

MIN_SAMPLES, MAX_SAMPLES = 2, 10_000
NOTABLE_SHIFT = 0.1
_RESAMPLINGS = 500
_CHUNK = 16  # points a task


@dataclass(frozen=True)
class RunShift:
    """What exact CAMB adds to a run's statistics."""

    log_z: Estimate
    mean_log_l: Estimate
    rms_chi2: float | None
    """Of the difference in χ². None if CAMB gives some samples zero likelihood."""


@dataclass(frozen=True)
class ComparisonShift:
    log_r: Estimate
    log_s: Estimate


@dataclass(frozen=True)
class Verification:
    """Shifts in the order of the study's runs and comparisons."""

    samples: int
    runs: tuple[RunShift, ...]
    comparisons: tuple[ComparisonShift, ...]
    warnings: tuple[str, ...]


def check_request(samples: int) -> None:
    """Refuse at once what would otherwise fail after the sampling."""
    if not MIN_SAMPLES <= samples <= MAX_SAMPLES:
        raise InputError(f"--verify takes {MIN_SAMPLES} to {MAX_SAMPLES:,} samples a run, not {samples}.")
    require("camb", "camb")


def verify(
    result: StudyResult,
    samples: int,
    *,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Verification:
    """Recompute `samples` posterior samples of each run with CAMB."""
    check_request(samples)
    rng = np.random.default_rng(seed)
    chosen = [each.run.posterior.weights for each in result.runs]
    rows = [rng.choice(len(weights), samples, p=weights) for weights in chosen]
    changes = _all_changes(result.runs, rows, worker_count(workers), executor)

    drawn, runs, warnings = {}, [], []
    for each, picked, change in zip(result.runs, rows, changes, strict=True):
        where = f"{each.job.label}, prior {each.prior}"
        if np.isfinite(change).mean() <= 0.5:
            raise InputError(f"{where}: CAMB gives most samples zero likelihood, so the run is not valid.")
        log_z, mean_log_l = drawn[each.data, each.prior] = shifts(
            each.run.posterior.log_l[picked], change, rng
        )
        rms = 2 * float(np.sqrt(np.mean(change**2)))
        runs.append(RunShift(_estimate(log_z), _estimate(mean_log_l), rms if np.isfinite(rms) else None))
        if any(abs(x[0]) - 2 * np.nanstd(x) > NOTABLE_SHIFT for x in (log_z, mean_log_l)) or not rms < 1:
            warnings.append(
                f"{where}: CAMB differs notably from the emulator. Set `exact = true` in the study."
            )

    comparisons = []
    for each_pair in result.comparisons:
        groups = [*((name,) for name in each_pair.between), tuple(each_pair.between)]
        log_r, log_s = joint_minus_separate([drawn[data, each_pair.prior or ""] for data in groups])
        comparisons.append(ComparisonShift(_estimate(log_r), _estimate(log_s)))
    return Verification(samples, tuple(runs), tuple(comparisons), tuple(warnings))


def shifts(log_l: Floats, change: Floats, rng: np.random.Generator) -> Floats:
    """The shifts in log Z and ⟨log L⟩ when posterior samples' log L gains `change`.

    The first of each row is from the samples themselves, and the rest from bootstrap resamplings.
    """
    size, peak = len(log_l), change.max()
    shares = np.vstack([np.ones(size), rng.multinomial(size, np.full(size, 1 / size), _RESAMPLINGS)]) / size
    ratio = np.exp(change - peak)
    with np.errstate(divide="ignore", invalid="ignore"):  # a resampling may hold only zeros
        new_mean = shares @ (ratio * np.where(ratio > 0, log_l + change, 0)) / (shares @ ratio)
        return np.array([peak + np.log(shares @ ratio), new_mean - shares @ log_l])


def _estimate(draws: Floats) -> Estimate:
    value, error = np.round([draws[0], draws[np.isfinite(draws)].std()], 9) + 0.0  # rounding is no shift
    return Estimate(float(value), float(error))


def _all_changes(
    runs: Sequence[StudyRun], rows: Sequence[Ints], workers: int, executor: Executor | None
) -> Floats:
    """log L by CAMB less log L by emulator, (runs, samples)."""
    names, points = [], []
    for each, picked in zip(runs, rows, strict=True):
        # Where theta is sampled, CAMB finds its own H0.
        columns = set(each.run.posterior.names) - ({"H0"} if "theta" in each.job.prior.names else set())
        for start in range(0, len(picked), _CHUNK):
            names.append(
                [name for name in each.job.references if name in DATASET_NAMES and not each.job.exact]
            )
            chunk = picked[start : start + _CHUNK]
            points.append({name: each.run.posterior[name][chunk] for name in sorted(columns)})
    with ExitStack() as stack:
        if executor is None and workers > 1:
            executor = stack.enter_context(local_pool(workers))
        pieces = executor.map(_change, names, points) if executor else map(_change, names, points)
        shown = counted(pieces, "Running CAMB", len(names))
        return np.concatenate(list(shown)).reshape(len(runs), -1)


def _change(names: list[str], points: dict[str, Floats]) -> Floats:
    change = np.zeros(len(next(iter(points.values()))))
    for name in names:
        change += load_dataset(name, exact=True).log_likelihood(points)
        change -= load_dataset(name).log_likelihood(points)
    return change
