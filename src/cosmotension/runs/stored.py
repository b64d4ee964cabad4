"""Parameters that are still in their files, so that a job can read only those that it needs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from cosmotension.core.arrays import Floats, Ints
from cosmotension.runs.run import Run


@dataclass(frozen=True)
class Stored:
    """A loader of a run's `samples`. `read` takes some of the `columns`, and makes one pass for them all."""

    read: Callable[[Sequence[int]], Floats]
    columns: Sequence[int]

    @classmethod
    def of(cls, run: Run) -> "Stored":
        """The parameters of `run`, for another run with the same points."""

        def read(columns: Sequence[int]) -> Floats:
            names = [run.names[i] for i in columns]
            fewer = keeping(run, names)
            return fewer.samples[:, [fewer.names.index(name) for name in names]]

        return cls(read, range(len(run.names)))

    def __call__(self) -> Floats:
        return self.read(self.columns)

    def __getitem__(self, rows: Ints | slice) -> "Stored":
        return Stored(lambda columns: self.read(columns)[rows], self.columns)


def keeping(run: Run, names: Collection[str]) -> Run:
    """The run without its other parameters, if that saves reading them."""
    stored = vars(run).get("_load")
    if "samples" in vars(run) or not isinstance(stored, Stored):
        return run
    kept = {name: column for name, column in zip(run.names, stored.columns, strict=True) if name in names}
    fewer = run.with_info()
    fewer._set_samples(Stored(stored.read, list(kept.values())), list(kept), run._given, run._rows)
    return fewer
