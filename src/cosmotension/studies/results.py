"""What a study returns."""

from dataclasses import dataclass

from cosmotension.core.estimate import Posterior
from cosmotension.runs.run import Run, Stats
from cosmotension.studies.grid import Grid, Job
from cosmotension.studies.study import Study
from cosmotension.tension.comparison import Comparison


@dataclass(frozen=True, repr=False)
class StudyRun(Stats):
    """One of a study's runs, with its statistics, its names in [data] and the name of its prior."""

    data: tuple[str, ...]
    prior: str
    run: Run
    job: Job

    @property
    def parameters(self) -> dict[str, Posterior]:
        """Each parameter's posterior."""
        return self.run.parameters

    def __repr__(self) -> str:
        return f"{self.job.label} under {self.prior}: {super().__repr__()}"


@dataclass(frozen=True, repr=False)
class StudyResult:
    """A study's runs and comparisons, in the order of its grid's jobs and cells."""

    study: Study
    grid: Grid
    runs: tuple[StudyRun, ...]
    comparisons: tuple[Comparison, ...]

    def __repr__(self) -> str:
        lines = (f"\n{each.prior}: {each!r}" for each in self.comparisons)
        return f"Study {self.study.name}: {len(self.runs)} runs" + "".join(lines)
