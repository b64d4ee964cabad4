"""anesthetic: its CSV files, and its samples in memory."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.formats.columns import Columns, run_of
from cosmotension.formats.facts import Facts
from cosmotension.formats.roles import Role, Roles
from cosmotension.formats.root import Format, Root
from cosmotension.formats.table import Layout, head, read_table, split_cells
from cosmotension.runs.run import Run

OWN_COLUMNS = {
    "weights": Role.WEIGHT,
    "logL": Role.LOG_L,
    "logL_birth": Role.BIRTH,
    "nlive": Role.LIVE_COUNT,
    "chain": Role.CHAIN,
    "logP": Role.LOG_POST,
}
_PRIOR_COLUMNS = {"chi2_prior": Role.CHI2_PRIOR, "minuslogprior": Role.MINUS_LOG_PRIOR}
FORMULA = re.compile(r"'*[=+\-@]")
"""Text that a spreadsheet would run. In our exports it has an apostrophe in front."""


def header(path: Path) -> tuple[Layout, list[list[str]]]:
    """The rows of names, labels and index names; or none, if the header is a plain table's one row."""
    above, first = head(path)
    lines = [line for line in above if line.strip(' \t,;"') and not line.startswith("#")]
    separator = max(",;\t", key=(first or "".join(lines)).count)
    rows = [split_cells(line, separator) for line in lines[-3:]]
    while rows and "logl" not in map(str.lower, rows[0]):
        del rows[0]
    is_anesthetic = any(
        row[0].lower() == "labels" or "weights" in map(str.lower, row[:2]) for row in rows[1:]
    )
    return Layout(len(above), separator), rows if is_anesthetic else []


def recognise(root: Root) -> bool:
    """Whether a CSV file has a row of labels or of index names below its names."""
    path = root.find(".csv")
    return bool(path and header(path)[1])


def read(root: Root) -> Run:
    """The nested run or the chains in a CSV file."""
    path = root.need(".csv", "the points")
    layout, rows = header(path)
    if any(len(row) != len(rows[0]) for row in rows):
        raise InputError(f"{path}: the rows of its header, for names, labels and weights, differ in length.")
    names, *below = [[_unescaped(cell) for cell in row] for row in rows]
    if "logL" not in names:  # someone has changed the letter case
        spellings = {name.lower(): name for name in OWN_COLUMNS}
        names = [spellings.get(name.lower(), name) for name in names]
    for column, cell in enumerate(below[-1][:2]):
        if cell.lower() == "weights":
            names[column] = "weights"
    labels = dict(zip(names, below[0], strict=True)) if below[0][0].lower() == "labels" else {}
    table = read_table(path, list(_roles(names).values()), layout)
    table.expect_width(len(names), "its header")
    return _run(Columns(names, table.load, table.refuse), labels, Facts(warnings=list(table.warnings)))


def from_samples(frame: Any) -> Run:
    """The run in `NestedSamples`, `MCMCSamples` or `Samples`."""
    names = [str(name) for name in frame.columns.get_level_values(0)]
    if "logL" not in names:
        raise InputError("these anesthetic samples have no logL column, which every statistic needs.")
    if getattr(frame, "beta", 1) != 1:
        raise InputError("these anesthetic samples are tempered. Pass samples.set_beta(1).")
    labels = dict(zip(names, frame.get_labels(), strict=True)) if frame.islabelled() else {}
    arrays = [frame.to_numpy(dtype=float), np.asarray(frame.get_weights())]
    return _run(Columns.of([*names, "weights"], arrays), labels, Facts())


def _roles(names: list[str]) -> Roles:
    return {role: names.index(name) for name, role in (OWN_COLUMNS | _PRIOR_COLUMNS).items() if name in names}


def _run(table: Columns, labels: Mapping[str, str], facts: Facts) -> Run:
    facts.labels = {name: str(label).strip("$") for name, label in labels.items()}
    parameters = [i for i, name in enumerate(table.names) if name and name not in OWN_COLUMNS]
    return run_of(table, _roles(list(table.names)), parameters, facts)


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


FORMAT = Format("anesthetic", (r"\.csv",), recognise, read)
