"""A shape catalogue, once it has been read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.notes import Note


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Catalogue:
    """The usable rows of a shape catalogue. `catalogue["e1"]` is the column with that role.

    Attributes:
        columns: The values of each role.
        labels: Further columns, for splits.
        z_grid: The redshifts of the column `pz`.
        convention: "epsilon" or "chi".
        convention_assumed: Whether neither the user nor the file has stated the convention.
        is_shear: Whether the columns' names call them shears, and so promise no more than their mean.
        ra_unit_assumed: Whether the file leaves it open that right ascension is in degrees.
        redshift_cut: The range of source redshifts that was kept.
        source: The file's name.
        origins: Where each role's values came from.
        warnings: What was left out, or is doubtful.
    """

    columns: Mapping[str, Floats]
    labels: Mapping[str, Any]
    z_grid: Floats | None
    convention: str
    convention_assumed: bool
    is_shear: bool
    ra_unit_assumed: bool
    redshift_cut: tuple[float, float] | None
    source: str
    origins: Mapping[str, str]
    warnings: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.columns["ra"])

    def __getitem__(self, role: str) -> Floats:
        return self.columns[role]

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def select(self, rows: Bools) -> "Catalogue":
        """Some of the rows."""
        if rows.all():
            return self
        return replace(
            self,
            columns={role: values[rows] for role, values in self.columns.items()},
            labels={name: values[rows] for name, values in self.labels.items()},
        )

    def with_column(self, role: str, values: Floats, origin: str) -> "Catalogue":
        """The same rows, with new values for one role."""
        return replace(self, columns={**self.columns, role: values}, origins={**self.origins, role: origin})

    def noting(self, code: str, text: str) -> "Catalogue":
        """The same rows, with one more warning."""
        return replace(self, warnings=(*self.warnings, Note(code, text)))

    def __repr__(self) -> str:
        notes = "".join(f"\n  warning: {warning}" for warning in self.warnings)
        return f"Catalogue({len(self):,} galaxies: {', '.join(self.columns)}){notes}"
