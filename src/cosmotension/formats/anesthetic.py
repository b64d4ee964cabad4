"""anesthetic: its CSV files, and its samples in memory."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.formats.dead_points import checked_last_points
from cosmotension.formats.facts import Facts
from cosmotension.formats.folded_prior import PREFIX, unfolded
from cosmotension.formats.root import Format, Root
from cosmotension.formats.rows import is_ordered
from cosmotension.formats.table import Layout, head, read_table
from cosmotension.formats.text import parsing
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Source, Stored
from cosmotension.runs.weighted import are_counts

BOOKKEEPING = ("weights", "logL", "logL_birth", "nlive", "chain", "logP")
_SPELLINGS = {name.lower(): name for name in (*BOOKKEEPING, "labels")} | {"weight": "weights"}


def _header(path: Path) -> tuple[int, list[list[str]]]:
    """How many lines lie above the numbers, and the rows of names, labels and index names among them."""
    above, first = head(path)
    lines = [line for line in above if line.strip(' \t,;"') and not line.startswith("#")]
    delimiter = max(",;\t", key=(first or "".join(lines)).count)
    with parsing(path, "CSV file"):
        try:
            cells = csv.reader(lines[-10:], delimiter=delimiter)
            rows = [[_SPELLINGS.get(cell.strip().lower(), cell.strip()) for cell in row] for row in cells]
        except csv.Error as error:
            raise ValueError(error) from error
    return len(above), rows[next((i for i, row in enumerate(rows) if "logL" in row), len(rows)) :]


def recognise(root: Root) -> bool:
    path = root.find(".csv")
    return bool(path and (root.stated or _header(path)[1]))


def read(root: Root) -> Run:
    path = root.find(".csv") or Path(root.text)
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
    facts = Facts(names=tuple(columns[i] for i in kept), warnings=list(table.warnings))
    return _run(
        {name: table[column] for name, column in used.items()}, Stored(table.load, kept), facts, labels
    )


def from_samples(frame: Any) -> Run:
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
    return _run(used, values[:, kept], Facts(names=tuple(columns[i] for i in kept)), labels)


def _run(used: Mapping[str, Floats], samples: Source, facts: Facts, labels: Mapping[str, str]) -> Run:
    log_l = used["logL"]
    facts.labels = {name: str(label).strip("$") for name, label in labels.items()}
    if "logL_birth" in used:
        run = checked_last_points(facts.nested_run(log_l, used["logL_birth"], samples))
        likelihoods = [i for i, name in enumerate(facts.names) if name.startswith(PREFIX)]
        return unfolded(run, likelihoods) if likelihoods else run
    if "nlive" in used:
        return facts.counted_run(
            log_l, np.nan_to_num(used["nlive"])[np.argsort(log_l, kind="stable")], samples
        )
    log_l = log_l + used.get("chi2_prior", 0) / 2  # anesthetic keeps CosmoMC's posterior as logL
    weights = used.get("weights", np.ones(len(log_l)))
    if "chain" not in used and (not are_counts(weights) or is_ordered(log_l)):
        return facts.weighted_run(log_l, weights, samples)
    return facts.weighted_run(
        log_l, weights, samples, np.nan_to_num(used.get("chain", 0 * weights)).astype(int)
    )


FORMAT = Format("anesthetic", (r"\.csv",), recognise, read)
