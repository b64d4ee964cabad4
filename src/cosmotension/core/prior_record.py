"""All that a run knows of its prior, and the one answer to whether two runs share a prior."""

import hashlib
import pickle
from dataclasses import dataclass, replace
from typing import Any

from cosmotension.core.distributions import Distribution, same_distribution, spell
from cosmotension.core.estimate import Estimate
from cosmotension.core.prior import Prior, apply_cut
from cosmotension.core.probes import probe_points


@dataclass(frozen=True)
class CutRecord:
    """A cut, known by the parameters that it reads and a digest of the probe points that it allows."""

    reads: tuple[str, ...]
    digest: str


@dataclass(frozen=True, kw_only=True)
class PriorRecord:
    """What is known of a run's prior. None is what the run's source does not say.

    Attributes:
        stated: The prior, which may cover only some parameters. A stored run's has lost its cut's code.
        limits_only: Whether only limits were stated, so that `stated` is uniform by assumption.
        sampled: The parameters that were sampled, not derived.
        allowed_fraction: The share of the uncut prior that the cuts left.
        cuts: Each cut that rules out any probe point.
        unstated: In words, a part of the prior that the files show to exist but that `stated` lacks.
    """

    stated: Prior | None = None
    limits_only: bool = False
    sampled: tuple[str, ...] | None = None
    allowed_fraction: Estimate | None = None
    cuts: tuple[CutRecord, ...] | None = None
    unstated: str = ""

    @classmethod
    def of(cls, prior: Prior) -> "PriorRecord":
        """The record of a prior that is fully known."""
        cuts = []
        for cut in prior.cuts:
            points = prior.columns(probe_points(prior))
            allowed = apply_cut(cut, points)
            if not allowed.all():
                reads = tuple(sorted(points.read.intersection(prior.names)))
                cuts.append(CutRecord(reads, hashlib.sha256(allowed.tobytes()).hexdigest()[:16]))
        return cls(stated=prior, sampled=prior.names, cuts=tuple(cuts))

    @property
    def distributions(self) -> dict[str, Distribution]:
        """The stated distribution of each sampled parameter that has one."""
        stated = self.stated.distributions if self.stated else {}
        return {name: each for name, each in stated.items() if name in (self.sampled or stated)}

    @property
    def hidden_share(self) -> float:
        """The share of the prior that was cut out by code which the run no longer has."""
        if self.allowed_fraction is None or (self.stated and self.stated.where):
            return 0.0
        return 1 - self.allowed_fraction.value

    def differing_distributions(self, other: "PriorRecord") -> list[str]:
        """The parameters on which the two state different distributions."""
        ours, theirs = self.distributions, other.distributions
        return [name for name in ours if name in theirs and not same_distribution(ours[name], theirs[name])]

    def cuts_missing_from(self, other: "PriorRecord") -> list[CutRecord]:
        """Our cuts that the other prior lacks, though it samples every parameter that they read.

        Probe points follow the distributions, so ask this only where those agree.
        """
        if self.cuts is None or other.cuts is None:
            return []
        theirs = {cut.digest for cut in other.cuts}
        applicable = [cut for cut in self.cuts if set(cut.reads) <= set(other.sampled or ())]
        return [cut for cut in applicable if cut.digest not in theirs]

    def difference(self, other: "PriorRecord") -> str | None:
        """How the two are known to differ on the parameters that they share, in words; or None."""
        for name in self.differing_distributions(other):
            ours, theirs = spell(self.distributions[name]), spell(other.distributions[name])
            return f"the prior on {name} is {ours} in one and {theirs} in the other"
        for cut in self.cuts_missing_from(other) + other.cuts_missing_from(self):
            return f"they have different cuts on {', '.join(cut.reads)}"
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # a prior's cut is often a lambda, which pickle alone refuses

        return _unpickled, (cloudpickle.dumps(self.stated), vars(replace(self, stated=None)))


def _unpickled(stated: bytes, fields: dict[str, Any]) -> PriorRecord:
    return PriorRecord(**fields | {"stated": pickle.loads(stated)})
