"""anesthetic: its CSV files, and its samples in memory."""

import csv
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.formats.chains import is_ordered, markov_run
from cosmotension.formats.dead_points import checked_last_points
from cosmotension.formats.folded_prior import PREFIX, unfolded
from cosmotension.formats.format import Format, Request
from cosmotension.formats.table import Layout, head, read_table
from cosmotension.formats.text import find, understood
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun, are_counts

BOOKKEEPING = ("weights", "logL", "logL_birth", "nlive", "chain", "logP")
_SPELLINGS = {name.lower(): name for name in (*BOOKKEEPING, "labels")} | {"weight": "weights"}


def _header(path: Path) -> tuple[int, list[list[str]]]:
    """How many lines lie above the numbers, and the rows of names, labels and index names among them."""
    above, first = head(path)
    lines = [line for line in above if line.strip(' \t,;"') and not line.startswith("#")]
    delimiter = max(",;\t", key=(first or "".join(lines)).count)
    with understood(path, "CSV file"):
        try:
            cells = csv.reader(lines[-10:], delimiter=delimiter)
            rows = [[_SPELLINGS.get(cell.strip().lower(), cell.strip()) for cell in row] for row in cells]
        except csv.Error as error:
            raise ValueError(error) from error
    return len(above), rows[next((i for i, row in enumerate(rows) if "logL" in row), len(rows)) :]


def recognise(request: Request) -> bool:
    path = find(request.root, ".csv")
    return bool(path and (request.stated or _header(path)[1]))


def read(request: Request) -> Run:
    path = find(request.root, ".csv") or Path(request.root)
    skip, rows = _header(path)
    if not rows or len(rows) > 3 or any(len(row) != len(rows[0]) for row in rows):
        raise InputError(f"{path} lacks anesthetic's header: rows of names (with logL), labels and weights.")
    columns = rows[0][:]
    if "weights" in rows[-1]:
        columns[rows[-1].index("weights")] = "weights"
    labels = next((dict(zip(columns, row, strict=True)) for row in rows if row[0] == "labels"), {})
    used = {name: columns.index(name) for name in (*BOOKKEEPING, "chi2_prior") if name in columns}
    if "logL_birth" in used:
        used = {name: used[name] for name in ("logL", "logL_birth")}
    table = read_table(path, list(used.values()), Layout(skip))
    table.expect_width(len(columns), "its header")
    table.log_l(used["logL"])
    kept = [i for i, name in enumerate(columns) if name and name not in BOOKKEEPING]
    return _run(
        {name: table[column] for name, column in used.items()},
        lambda: table.load(kept),
        [columns[i] for i in kept],
        labels,
        table.warnings,
        request.burn_in,
    )


def from_samples(frame: Any, burn_in: float | None) -> Run:
    columns = [str(name) for name in frame.columns.get_level_values(0)]
    if "logL" not in columns:
        raise InputError("these anesthetic samples have no logL column, which every statistic needs.")
    if getattr(frame, "beta", 1) != 1:
        raise InputError("these anesthetic samples are tempered. Pass samples.set_beta(1).")
    values = frame.to_numpy(dtype=float)
    used = {name: values[:, columns.index(name)] for name in (*BOOKKEEPING, "chi2_prior") if name in columns}
    kept = [i for i, name in enumerate(columns) if name not in BOOKKEEPING]
    labels = dict(zip(columns, frame.get_labels(), strict=True)) if frame.islabelled() else {}
    used["weights"] = np.asarray(frame.get_weights(), dtype=float)
    if not any(kind.__name__ == "NestedSamples" for kind in type(frame).__mro__):
        used = {name: column for name, column in used.items() if name not in ("logL_birth", "nlive")}
    return _run(used, lambda: values[:, kept], [columns[i] for i in kept], labels, [], burn_in)


def _run(
    used: Mapping[str, Floats],
    samples: Callable[[], Floats],
    names: Sequence[str],
    labels: Mapping[str, str],
    warnings: Sequence[str],
    burn_in: float | None,
) -> Run:
    log_l = used["logL"]
    plain = {name: str(labels[name]).strip("$") for name in names if labels.get(name)}
    info = RunInfo(labels=plain, warnings=tuple(warnings))
    if "logL_birth" in used:
        run = NestedRun(log_l=log_l, log_l_birth=used["logL_birth"], samples=samples, names=names, info=info)
        run = checked_last_points(run)
        likelihoods = [i for i, name in enumerate(names) if name.startswith(PREFIX)]
        return unfolded(run, likelihoods) if likelihoods else run
    if "nlive" in used:
        nlive = np.nan_to_num(used["nlive"])[np.argsort(log_l, kind="stable")]
        return NestedRun.from_live_counts(log_l=log_l, nlive=nlive, samples=samples, names=names, info=info)
    log_l = log_l + used.get("chi2_prior", 0) / 2  # anesthetic keeps CosmoMC's posterior as logL
    weights = used.get("weights", np.ones(len(log_l)))
    if "chain" not in used and (not are_counts(weights) or is_ordered(log_l)):
        return WeightedRun(
            log_l=log_l, weights=weights, samples=samples, names=names, info=info, independent=True
        )
    chain = np.nan_to_num(used.get("chain", 0 * weights))
    order = np.argsort(chain, kind="stable")
    chains = np.split(order, np.flatnonzero(np.diff(chain[order])) + 1)
    return markov_run(log_l, weights, chains, samples=samples, names=names, info=info, burn_in=burn_in)


FORMAT = Format("anesthetic", (r"\.csv",), recognise, read)
