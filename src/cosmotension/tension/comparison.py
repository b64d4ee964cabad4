"""The result of a comparison."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from cosmotension.core.notes import Note
from cosmotension.runs.run import Run
from cosmotension.tension.location.locate import locate
from cosmotension.tension.location.results import Location
from cosmotension.tension.sensitivity import Sensitivity, SensitivitySearch
from cosmotension.tension.statistics import Statistics
from cosmotension.tension.verdict import PHRASES, Qualifier, listed


@dataclass(frozen=True, repr=False, kw_only=True)
class Comparison(Statistics):
    """Whether datasets agree: `log_r`, `log_i`, `log_s`, `d`, `p`, `sigma` and `verdict`, and their setting.

    `sensitivity` and `location` are computed when they are first asked for.

    Attributes:
        method: `joint`, or `gaussian` for the estimate with no joint run.
        between: The datasets' names.
        warnings: What the user should look into.
        qualifiers: What must be said wherever the verdict is. `sentence` includes them.
        prior: The name of the prior, in a study.
        model: The name of the cosmological model, where it is known.
        runs: The separate runs.
        joint: The joint run, or None.
        non_gaussianity: For the estimate, how far the posteriors are from Gaussian, in nats.
        params: The shared parameters, where the user named them.
        seed: The seed of every draw.
        search: What finds `sensitivity`.
    """

    method: Literal["joint", "gaussian"]
    between: tuple[str, ...]
    warnings: tuple[Note, ...] = ()
    qualifiers: tuple[Qualifier, ...] = ()
    prior: str | None = None
    model: str | None = None
    runs: tuple[Run, ...] = field(default=(), compare=False)
    joint: Run | None = field(default=None, compare=False)
    non_gaussianity: float | None = None
    params: tuple[str, ...] | None = None
    seed: int = 0
    search: SensitivitySearch | None = field(default=None, compare=False)

    @property
    def sentence(self) -> str:
        """The verdict in words, with its qualifiers."""
        subject = listed(self.between) if len(self.between) > 1 else f"The datasets in {self.between[0]}"
        finding = f"{subject} {PHRASES[self.verdict]}"
        if self.prior:
            finding += f" under the prior {self.prior}"
        if self.model:
            finding += f" in {self.model}"
        if self.verdict != "nothing to test":
            p = f"p = {self.p.value:.2g}" if self.p.value > 1e-300 else "p < 1e-300"
            finding += f": {self.sigma.value:.2f}σ, {p}"
        return " ".join([f"{finding}.", *(qualifier.text for qualifier in self.qualifiers)])

    @property
    def sensitivity(self) -> Sensitivity | None:
        """How log R depends on the prior (Proposition 1), or None where the runs cannot show that."""
        return self.search.outcome.sensitivity if self.search else None

    @property
    def no_sensitivity_reason(self) -> str | None:
        """Why `sensitivity` is None."""
        return self.search.outcome.obstacle if self.search else "there is no joint run, and so no log R."

    @cached_property
    def location(self) -> Location:
        """Where the tension lies. It loads the parameters, and raises InputError if none are shared."""
        return locate(self.runs, self.joint, self.between, self.log_s, self.params, self.seed)

    def __repr__(self) -> str:
        keys = "log_r", "log_i", "log_s", "d", "p", "sigma"
        values = ", ".join(f"{key}={getattr(self, key)}" for key in keys)
        lines = [f"Comparison({' vs '.join(self.between)}: {self.verdict}; {values})"]
        lines += [qualifier.text for qualifier in self.qualifiers]
        lines += [f"warning: {warning}" for warning in self.warnings]
        return "\n  ".join(lines)
