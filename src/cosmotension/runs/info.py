"""What is known about a run besides its points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cosmotension.core.estimate import Estimate
from cosmotension.core.notes import Note
from cosmotension.core.prior import Prior
from cosmotension.core.problem import Problem
from cosmotension.runs.fit import Fit


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    """What is known about a run besides its points.

    Attributes:
        label: A short name for tables and messages.
        source: The path that it was read from.
        format: The format that it was read as.
        program: Whose spellings its names are, if known: cosmomc, cobaya, montepython, cosmosis or simplemc.
        renames: Other names for each parameter, as Cobaya states them.
        problem: Its model, data and prior, as far as they are known.
        labels: LaTeX for each parameter, without dollar signs.
        logged_log_z: The evidence in the sampler's own log.
        best_log_l: log L at the best fit that a minimiser left beside the run, without the prior.
        fit: Its goodness of fit, if that was found while its data were at hand.
        from_nested_sampler: Whether a nested sampler made the weights, so that they have its errors.
        settings: Plain data (as JSON holds) on how it was made: seed, nlive, calls, version.
        warnings: What its sampler or its reader found doubtful.
    """

    label: str = ""
    source: str = ""
    format: str = ""
    program: str = ""
    renames: Mapping[str, Sequence[str]] = field(default_factory=dict)
    problem: Problem = field(default_factory=Problem)
    labels: Mapping[str, str] = field(default_factory=dict)
    logged_log_z: Estimate | None = None
    best_log_l: float | None = None
    fit: Fit | None = None
    from_nested_sampler: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[Note, ...] = ()

    @property
    def prior(self) -> Prior | None:
        """The stated prior, or None."""
        return self.problem.prior.stated

    def with_prior(self, **changes: Any) -> "RunInfo":
        """The same, with some fields of the prior's record changed."""
        record = replace(self.problem.prior, **changes)
        return replace(self, problem=replace(self.problem, prior=record))
