"""What `Comparison.location` holds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.estimate import Estimate, Posterior
from cosmotension.core.notes import Note
from cosmotension.runs.run import Run


@dataclass(frozen=True, repr=False, kw_only=True)
class Shift:
    """One parameter, or combination, in two datasets. `sigma` is their distance in its own errors."""

    name: str
    first: Posterior
    second: Posterior
    sigma: Estimate

    def __repr__(self) -> str:
        return f"{self.name}: {self.first} against {self.second}, {self.sigma.value:.1f} sigma"


@dataclass(frozen=True, repr=False, kw_only=True)
class Direction(Shift):
    """Σ coefficient × parameter, the combination that differs most (Fig. 7). `name` spells it out.

    It was chosen for its distance, so its `sigma` is no significance: the comparison's is.
    """

    coefficients: Mapping[str, float]
    share: float
    """How much it carries of the difference in means, as a χ², less what the prior alone explains."""

    def values(self, run: Run) -> Floats:
        """The combination at each of the run's points."""
        return np.asarray(sum(weight * run[name] for name, weight in self.coefficients.items()))


@dataclass(frozen=True, repr=False, kw_only=True)
class CrossCheck:
    """Another estimator of the tension. `sigma` is None where it does not apply, and `note` says why."""

    name: str
    sigma: Estimate | None = None
    p: float | None = None
    chi2: float | None = None
    dof: float | None = None
    note: str = ""

    def __repr__(self) -> str:
        value = "none" if self.sigma is None else f"{self.sigma} sigma"
        return f"{self.name}: {value}" + (f" ({self.note})" if self.note else "")


@dataclass(frozen=True, repr=False, kw_only=True)
class Location:
    """Where two datasets differ. Of three or more, these are the two that differ most."""

    between: tuple[str, str]
    pair: tuple[int, int]
    """Their places in the comparison's `runs`."""
    parameters: tuple[str, ...]
    direction: Direction
    shifts: tuple[Shift, ...]
    """Each shared parameter's own shift, the largest first."""
    checks: tuple[CrossCheck, ...]
    log_r: Estimate | None = None
    """The pair's log R by Eq. 7, where the prior is stated and the posteriors overlap in few dimensions."""
    warnings: tuple[Note, ...]

    def __repr__(self) -> str:
        lines = [*self.shifts, *self.checks, *([f"log R by Eq. 7: {self.log_r}"] if self.log_r else [])]
        lines += [f"warning: {warning}" for warning in self.warnings]
        details = "".join(f"\n  {line}" for line in lines)
        return f"Location({' vs '.join(self.between)}, along {self.direction}){details}"
