"""What is known about a run besides its points."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cosmotension.core.estimate import Estimate
from cosmotension.core.prior import Prior


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    label: str = ""
    """A short name for tables and messages."""
    source: str = ""
    """The path that it was read from."""
    format: str = ""
    sampled: tuple[str, ...] | None = None
    """The parameters that were sampled, not derived; None where the source does not say."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """LaTeX for each name, without dollar signs."""
    prior: Prior | None = None
    """The stated prior, which may cover only some of the parameters."""
    prior_is_ranges: bool = False
    """True where only limits are stated: `prior` is then uniform between them by assumption."""
    allowed_fraction: Estimate | None = None
    """The share of the uncut prior that a cut left. A stored run keeps this, but not the cut's code."""
    logged_log_z: Estimate | None = None
    """The evidence in the sampler's own log."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Plain data (as JSON holds) on how it was made: seed, nlive, calls, version."""
    warnings: tuple[str, ...] = ()
