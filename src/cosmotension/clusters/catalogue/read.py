"""Shape catalogues: their values by role, and which rows can be used."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table

from cosmotension.clusters.catalogue.files import Columns, check_rows, read_table
from cosmotension.clusters.catalogue.roles import REQUIRED, assign_roles, find_column, plain, role_of
from cosmotension.clusters.halos import MAX_REDSHIFT
from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.errors import InputError, unknown

MAX_ELLIPTICITY = 5.0
_GRID_COLUMN = re.compile(r"pz_?(\d+\.\d+)", re.IGNORECASE)

# Anything else, such as NaN or −99, marks a missing value.
_VALID: dict[str, Callable[[Floats], Bools]] = {
    "ra": lambda x: (abs(x) <= 360) & (x != -99),
    "dec": lambda x: abs(x) <= 90,
    "e1": lambda x: abs(x) < MAX_ELLIPTICITY,
    "e2": lambda x: abs(x) < MAX_ELLIPTICITY,
    "weight": lambda x: (x > 0) & (x < np.inf),
    "noise": lambda x: (x > 0) & (x < MAX_ELLIPTICITY),
    "e_rms": lambda x: (x > 0) & (x < 0.5),
    "m": lambda x: abs(x) < 1,
    "c1": lambda x: abs(x) < 1,
    "c2": lambda x: abs(x) < 1,
    "z": lambda x: (x >= 0) & (x <= MAX_REDSHIFT),
    "z_err": lambda x: (x >= 0) & (x < 5),
    "pz": lambda x: np.asarray((x >= 0).all(axis=1) & (x < np.inf).all(axis=1) & x.any(axis=1)),
}


@dataclass(frozen=True, repr=False, eq=False)
class Catalogue:
    """The usable rows of a shape catalogue, by role. `labels` holds further columns, for splits."""

    columns: Mapping[str, Floats]
    labels: Mapping[str, Any]
    z_grid: Floats | None
    convention: str
    convention_assumed: bool
    source: str
    origins: Mapping[str, str]
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.columns["ra"])

    def __getitem__(self, role: str) -> Floats:
        return self.columns[role]

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def select(self, rows: Bools) -> "Catalogue":
        if rows.all():
            return self
        return replace(
            self,
            columns={role: values[rows] for role, values in self.columns.items()},
            labels={name: values[rows] for name, values in self.labels.items()},
        )

    def __repr__(self) -> str:
        notes = "".join(f"\n  warning: {warning}" for warning in self.warnings)
        return f"Catalogue({len(self):,} galaxies: {', '.join(self.columns)}){notes}"


def read_catalogue(
    source: Any,
    *,
    columns: str | Sequence[str] = (),
    convention: str | None = None,
    redshift_grid: tuple[float, float] | None = None,
    labels: Sequence[str] = (),
    redshifts: bool = True,
) -> Catalogue:
    """Read a file, an Astropy table or a dictionary of arrays.

    columns: roles in the file's order, as "ra,dec,e1,e2,weight", or pairs, as "e1=gamma_a,m=".
    convention: "epsilon" or "chi". By default `epsilon`, unless the columns are chi1 and chi2, or HSC's.
    redshift_grid: the first and last redshift of an evenly gridded p(z) column.
    labels: further columns to keep, for splits.
    redshifts: False to ignore the file's redshifts.
    """
    entries = [each.strip() for each in (columns.split(",") if isinstance(columns, str) else columns)]
    if isinstance(source, str | Path):
        mentioned = {plain(each.split("=")[-1]) for each in entries} - {""}
        file = read_table(source, lambda name: bool(role_of(name)) or plain(name) in mentioned, least=3)
    else:
        try:
            file = Columns(Table(source, copy=False), "the catalogue")
        except (TypeError, ValueError) as error:
            raise InputError(f"a catalogue is a file, a table or a dictionary of arrays: {error}") from error
    check_rows(len(file.table), file.source)
    ignored = () if redshifts else ("z", "z_err", "pz", "z_grid")
    origins, renamed = assign_roles(file, entries, ignored)
    values = {role: _values(file, role, name) for role, name in origins.items()}
    z_grid = _gridded_redshifts(file, values, redshift_grid) if redshifts else None
    if "z_err" in values and "z" not in values:
        raise InputError(f"{file.source} has redshift errors but no redshifts. Name them: --columns z=NAME.")
    if convention not in {None, "epsilon", "chi"}:
        raise unknown("convention", str(convention), ["epsilon", "chi"])
    is_distortion = bool(re.search("chi1|regauss", plain(origins["e1"])))
    catalogue = Catalogue(
        columns=values,
        labels={
            name: _labels(file, (origins | renamed).get(name) or find_column(file, name)) for name in labels
        },
        z_grid=z_grid,
        convention=convention or ("chi" if is_distortion else "epsilon"),
        convention_assumed=not convention and not re.search("chi|regauss|^g|eps|shear", plain(origins["e1"])),
        source=file.source,
        origins={role: origins.get(role, role) for role in values},
    )
    return _usable(catalogue)


def _values(file: Columns, role: str, name: str) -> Floats:
    values = file.numbers(name)
    if values.ndim != (2 if role in {"pz", "z_grid"} else 1):
        raise InputError(
            f"{file.source}: column {name!r} has shape {values.shape}, which does not suit {role}. "
            f"To ignore it, give --columns {role}=."
        )
    unit = file.table[name].unit
    if role in {"ra", "dec"} and unit is not None and unit.is_equivalent("deg"):
        values = values * unit.to("deg")
    elif role in {"ra", "dec"} and re.search(r"[(\[]rad", name.lower()):
        values = np.degrees(values)
    return values


def _labels(file: Columns, name: str) -> Any:
    if file.table[name].ndim != 1:
        raise InputError(f"{file.source}: column {name!r} has several values a row, so it cannot split.")
    try:
        return file.numbers(name)
    except InputError:
        return file.words(name)


def _gridded_redshifts(
    file: Columns, values: dict[str, Floats], limits: tuple[float, float] | None
) -> Floats | None:
    """The grid of p(z), if there is one; p(z) then takes the place of point redshifts in `values`."""
    grid = values.pop("z_grid", None)
    named = sorted((float(m[1]), m[0]) for name in file.table.colnames if (m := _GRID_COLUMN.fullmatch(name)))
    if "pz" not in values and len(named) > 1:
        values["pz"] = np.column_stack([file.numbers(name) for _, name in named])
        grid = np.array([[z for z, _ in named]])
    if "pz" not in values:
        return None
    if limits:
        grid = np.linspace(*limits, values["pz"].shape[1])[None]
    if grid is None:
        raise InputError(f"{file.source} has p(z) but not its grid. Give --redshift-grid FIRST:LAST.")
    z: Floats = grid[0].astype(float)
    rises = len(z) > 1 and (np.diff(z) > 0).all() and z[0] >= 0 and z[-1] <= MAX_REDSHIFT
    if not rises or len(z) != values["pz"].shape[1] or (grid != z).any():
        raise InputError(
            f"{file.source}: the grid of p(z) must be the same for all galaxies, have one redshift for each "
            f"value, and rise within 0 to {MAX_REDSHIFT:g}."
        )
    values.pop("z", None)
    values.pop("z_err", None)
    return z


def _usable(catalogue: Catalogue) -> Catalogue:
    """Leave out rows with missing values and repeated rows, and say how many."""
    faults = {role: ~_VALID[role](values) for role, values in catalogue.columns.items()}
    e1, e2 = catalogue["e1"], catalogue["e2"]
    faults["e1"] |= (e1 == e2) & np.isin(e1, (-1, 0, 1))  # what failed shape fits write
    for role, fault in faults.items():
        if fault.mean() > 0.9:
            raise InputError(
                f"{catalogue.source}: {fault.sum():,} of {len(fault):,} values in column "
                f"{catalogue.origins[role]!r} cannot be {role} (the first is "
                f"{catalogue[role][fault.argmax()].flat[0]:g}). Name the right column with "
                f"--columns {role}=NAME" + ("." if role in REQUIRED else f", or none with --columns {role}=.")
            )
    if "m" in catalogue and np.median(catalogue["m"][~faults["m"]]) > 0.5:
        raise InputError(
            f"{catalogue.source}: column {catalogue.origins['m']!r} is near 1, so it seems to hold 1 + m. "
            "Subtract 1 from it, or ignore it with --columns m=."
        )
    missing = np.any(list(faults.values()), axis=0)
    notes = []
    if missing.any():
        counts = (f"{catalogue.origins[role]}: {f.sum():,}" for role, f in faults.items() if f.any())
        notes.append(
            f"{missing.sum():,} of {len(missing):,} rows have missing or sentinel values and were left out "
            f"({', '.join(counts)})."
        )
    order = np.lexsort([missing, *(catalogue[role] for role in REQUIRED)])
    repeated = np.zeros(len(order), dtype=bool)
    ordered = (catalogue[role][order] for role in REQUIRED)
    repeated[order[1:]] = np.all([values[1:] == values[:-1] for values in ordered], axis=0)
    if count := (repeated & ~missing).sum():
        notes.append(f"{count:,} rows repeat another's position and shape, and were left out.")
    return replace(catalogue.select(~missing & ~repeated), warnings=tuple(notes))
