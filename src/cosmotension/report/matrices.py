"""Many results at a glance: one row per comparison or set of data, and one column per model and prior."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from cosmotension.tension.comparison import Comparison

if TYPE_CHECKING:
    from cosmotension.studies.results import ModelComparison

Entry = TypeVar("Entry")


class InSetting(Protocol):
    @property
    def prior(self) -> str | None: ...

    @property
    def model(self) -> str | None: ...


@dataclass(frozen=True)
class Settings:
    """Names for models and priors that leave out whichever of the two never varies."""

    by_model: bool
    by_prior: bool

    @classmethod
    def of(cls, results: Iterable[InSetting]) -> "Settings":
        listed = list(results)
        by_model = len({each.model for each in listed}) > 1
        return cls(by_model, not by_model or len({each.prior for each in listed}) > 1)

    @property
    def heading(self) -> str:
        return ", ".join(["model"] * self.by_model + ["prior"] * self.by_prior).capitalize()

    def name(self, result: InSetting) -> str:
        return ", ".join([result.model or ""] * self.by_model + [result.prior or ""] * self.by_prior)


@dataclass(frozen=True)
class Matrix(Generic[Entry]):
    """Entries by (row, column). Rows and columns are in the order in which they first appear."""

    cells: dict[tuple[str, str], Entry]

    @property
    def rows(self) -> list[str]:
        return list(dict.fromkeys(row for row, _ in self.cells))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for _, column in self.cells))

    def lines(self) -> list[tuple[str, list[Entry | None]]]:
        """Each row's name and entries, with None where there is none."""
        columns = self.columns
        return [(row, [self.cells.get((row, column)) for column in columns]) for row in self.rows]


def tension_matrix(comparisons: Sequence[Comparison]) -> Matrix[Comparison]:
    settings = Settings.of(comparisons)
    return Matrix({(" vs ".join(each.between), settings.name(each)): each for each in comparisons})


def bayes_matrix(models: Sequence["ModelComparison"]) -> Matrix["ModelComparison"]:
    settings = Settings(by_model=True, by_prior=len({each.prior for each in models}) > 1)
    return Matrix({("+".join(each.data), settings.name(each)): each for each in models})
