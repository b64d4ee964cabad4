"""What the MCMC formats share: numbered chain files, and burn-in."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.errors import InputError
from cosmotension.core.notes import Note
from cosmotension.formats.table import Table
from cosmotension.runs.burn_in import settled_rows
from cosmotension.runs.info import RunInfo
from cosmotension.runs.samples import Stored
from cosmotension.runs.weighted import WeightedRun, are_counts


def numbered(root: str, separators: str = "_.") -> list[Path]:
    """The files `root_1.txt`, `root_2.txt` up to 999, but for any with a `.paramnames` of its own."""
    probe = Path(f"{root}_")
    start = re.escape(probe.name[:-1]) + (separators and f"[{separators}]")
    pattern = re.compile(rf"({start}(\d{{1,3}}))(?i:\.txt(\.gz)?)")
    listing = sorted(probe.parent.iterdir(), reverse=True) if probe.parent.is_dir() else []
    found = {(int(m[2]), m[1]): path for path in listing if (m := pattern.fullmatch(path.name))}
    return [found[key] for key in sorted(found) if not (probe.parent / f"{key[1]}.paramnames").exists()]


def with_rows(tables: Sequence[Table]) -> list[Table]:
    """The tables that have rows. A job that has only just started leaves an empty file."""
    filled = [table for table in tables if len(table)]
    if not filled:
        raise InputError(
            f"{tables[0].path} has no complete row of numbers. Has the sampler written anything?"
        )
    for table in filled:
        table.expect_width(filled[0].width, filled[0].path.name)
    empty = [
        Note("empty-chain", f"{each.path} is empty, and was left out.") for each in tables if not len(each)
    ]
    return [replace(filled[0], warnings=(*filled[0].warnings, *empty)), *filled[1:]]


def stacked(tables: Sequence[Table], columns: Sequence[int]) -> Stored:
    return Stored(lambda wanted: np.vstack([table.load(wanted) for table in tables]), columns)


def consecutive(lengths: Sequence[int]) -> list[Ints]:
    """The rows of chains that follow one another."""
    return np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])


def interleaved(rows: int, walkers: int) -> list[Ints]:
    """The rows of an ensemble's walkers, stored a step at a time."""
    return [np.arange(walker, rows, walkers) for walker in range(min(walkers, rows))]


def walkers_of(log_l: Floats, most: int = 2048) -> int:
    """How many walkers take turns in these rows: one that rejects a step repeats itself that far down."""
    start = log_l[: 8 * most]
    start = np.where(start > -np.inf, start, np.nan)
    repeats = [np.sum(start[lag:] == start[:-lag]) for lag in range(1, min(most, len(start) // 2) + 1)]
    return 1 + int(np.argmax(repeats or [0]))


def markov_run(
    log_l: Floats,
    weights: Floats,
    chains: Sequence[Ints],
    *,
    samples: Callable[[], Floats],
    names: Sequence[str],
    info: RunInfo,
    burn_in: float | None,
    ensemble: bool = False,
) -> WeightedRun:
    """Markov chains less their burn-in, which is found from log L unless `burn_in` gives its fraction."""
    distinct = _without_copies(log_l, chains)
    notes = [f"{len(chains) - len(distinct)} chains repeat another one, and were left out."]
    settled, cuts = settled_rows(log_l, distinct, burn_in, ensemble=ensemble)
    rows = np.concatenate(settled)
    if len(rows) < 2:
        raise InputError("fewer than two points are left after the burn-in. Run the chains for longer.")
    warnings = (*info.warnings, *notes[: len(chains) - len(distinct)], *cuts)
    settings = {**info.settings, "chains": len(settled), "burn_in": 1 - len(rows) / len(log_l)}
    return WeightedRun(
        log_l=log_l[rows],
        weights=weights[rows],
        chain=np.repeat(np.arange(len(settled)), [len(each) for each in settled]),
        samples=samples[rows] if isinstance(samples, Stored) else lambda: samples()[rows],
        names=names,
        info=replace(info, warnings=warnings, settings=settings),
    )


def _without_copies(log_l: Floats, chains: Sequence[Ints], start: int = 20) -> list[Ints]:
    """Of chains that begin alike, as a restart and its parent do, keep the longest."""
    longest: dict[bytes | int, Ints] = {}
    for i, rows in enumerate(chains):
        opening = log_l[rows[:start]]
        key = opening.tobytes() if len(np.unique(opening)) > 2 else i
        if len(rows) > len(longest.get(key, ())):
            longest[key] = rows
    return list(longest.values())


def looks_nested(log_l: Floats, weights: Floats) -> bool:
    """Whether the rows are a nested sampler's: ordered by log L, with weights that are not counts."""
    return not are_counts(weights) and is_ordered(log_l)


def is_ordered(log_l: Floats) -> bool:
    """Whether log L moves one way from each tenth of the rows to the next, as a settled chain never does."""
    if len(log_l) < 20:
        return False
    steps = np.diff([np.median(block) for block in np.array_split(log_l.clip(-1e300), 10)])
    return bool(np.all(steps > 0) or np.all(steps < 0))
