"""What a study returns."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate, Posterior
from cosmotension.runs.fit import Fit
from cosmotension.runs.prior_change import Bounds
from cosmotension.runs.run import Run, Stats
from cosmotension.studies.grid import Cell, Grid, Job, Setting
from cosmotension.studies.open_runs import OpenRuns
from cosmotension.studies.study import Study
from cosmotension.tension.compare import compare
from cosmotension.tension.comparison import Comparison
from cosmotension.tension.fit_quality import goodness_of_fit
from cosmotension.tension.sensitivity import Sensitivity


@dataclass(frozen=True, repr=False)
class StudyRun(Stats):
    """One of a study's runs: the attributes of `Stats`, and `data`, `prior`, `model`, `parameters`, `run`."""

    job: Job
    open_runs: OpenRuns = field(compare=False)

    @property
    def data(self) -> tuple[str, ...]:
        """Its names in [data]."""
        return self.job.data

    @property
    def prior(self) -> str:
        """The name of its prior."""
        return self.job.setting.prior

    @property
    def model(self) -> str | None:
        """The name of its model."""
        return self.job.setting.model

    @property
    def run(self) -> Run:
        """The run itself, which a large study reads from its file again."""
        return self.open_runs[self.job]

    @property
    def file(self) -> str:
        """Where it is stored, or "" if the study was given no folder."""
        return self.open_runs.file(self.job)

    @cached_property
    def fit(self) -> Fit | None:
        """Its goodness of fit, or None where its data cannot say."""
        return goodness_of_fit(self.run)

    @cached_property
    def parameters(self) -> dict[str, Posterior]:
        """Each parameter's posterior."""
        return self.run.parameters

    def __repr__(self) -> str:
        return f"{self.job.label} ({self.job.setting}): {super().__repr__()}"


class _FromOpenRuns:
    """Stands for the field `runs` or `joint` of a comparison that does not hold them."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, comparison: "StudyComparison", owner: type) -> Any:
        cell, open_runs = comparison.cell, comparison.open_runs
        return open_runs[cell.joint] if self._name == "joint" else tuple(open_runs[x] for x in cell.sides)


class StudyComparison(Comparison):
    """A comparison that does not hold its runs, but reads them when they are asked for."""

    cell: Cell
    open_runs: OpenRuns
    bounds: Bounds
    runs: Any = _FromOpenRuns()
    joint: Any = _FromOpenRuns()

    @classmethod
    def of(cls, comparison: Comparison, cell: Cell, open_runs: OpenRuns, bounds: Bounds) -> "StudyComparison":
        light = object.__new__(cls)
        names = {each.name for each in fields(comparison)} - {"runs", "joint", "search", "marginals"}
        vars(light).update({name: getattr(comparison, name) for name in names})
        vars(light).update(cell.joint.setting._asdict(), between=cell.between)
        vars(light).update(cell=cell, open_runs=open_runs, bounds=bounds)
        return light

    @property
    def sensitivity(self) -> Sensitivity | None:
        return self._narrowed[0]

    @property
    def no_sensitivity_reason(self) -> str | None:
        return self._narrowed[1]

    @cached_property
    def _narrowed(self) -> tuple[Sensitivity | None, str | None]:
        whole = compare(*self.runs, joint=self.joint, bounds=self.bounds, calibrate=False, seed=self.seed)
        return whole.sensitivity, whole.no_sensitivity_reason

    @property
    def setting(self) -> Setting:
        return self.cell.joint.setting


@dataclass(frozen=True)
class ModelComparison:
    """Whether some data prefer `model` to the study's first, `against`.

    Attributes:
        data: Their names in [data].
        prior: The name of the prior.
        log_b: The log of the Bayes factor. Above 0, it favours `model`.
        occam_penalty: The change in D (Eq. 2), so that log B = Δ⟨log L⟩ − ΔD.
        delta_chi2: The change in the best-fit χ², with Gaussian priors counted in it. Below 0, `model`
            fits better. It is None if the optimiser failed.
    """

    data: tuple[str, ...]
    prior: str
    model: str
    against: str
    log_b: Estimate
    occam_penalty: Estimate
    delta_chi2: float | None


@dataclass(frozen=True)
class Group:
    """What the comparisons of an `among` table say together, under one prior and in one model.

    Attributes:
        among: The names in [data].
        odd_one_out: The one dataset that explains the disagreement, or None.
        sentence: That finding in words, with its reason.
        global_p: The chance that the worst of the comparisons would be this bad, for consistent data.
        global_p_method: `mocks`, or `bound` if it is Bonferroni's upper bound.
    """

    among: tuple[str, ...]
    prior: str
    model: str | None
    odd_one_out: str | None
    sentence: str
    global_p: Estimate
    global_p_method: str


@dataclass(frozen=True)
class Failure:
    """A run, a best fit or a comparison that could not be made, and the `cause`."""

    subject: str
    prior: str
    model: str | None
    cause: str

    @classmethod
    def of(cls, subject: str, setting: Setting, error: Exception) -> "Failure":
        return cls(subject, *setting, str(error) if isinstance(error, InputError) else repr(error))

    def __str__(self) -> str:
        return f"{self.subject} ({Setting(self.prior, self.model)}) failed: {self.cause}"


@dataclass(frozen=True, repr=False)
class StudyResult:
    """What a study found. Whatever needs one of the `failures` is left out.

    Attributes:
        runs: Prior by prior, and under each, model by model.
        comparisons: In the file's order, each under every prior and in every model.
        models: For each set of data, each model against the first.
        groups: One for each `among` table, prior and model.
    """

    study: Study
    grid: Grid
    runs: tuple[StudyRun, ...]
    comparisons: tuple[StudyComparison, ...]
    models: tuple[ModelComparison, ...]
    groups: tuple[Group, ...]
    failures: tuple[Failure, ...]

    def __repr__(self) -> str:
        lines = [f"{each.setting}: {each!r}" for each in self.comparisons] + list(map(str, self.failures))
        return "\n".join([f"Study {self.study.name}: {len(self.runs)} runs", *lines])
