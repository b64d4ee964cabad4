"""A change of prior: the factor that it puts on each point, and the normalisation of that factor."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.distributions import Distribution, log_density, mass, restricted, support
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.core.moments import effective_size, kolmogorov_p
from cosmotension.core.parameters import Columns, Derived, Parameters, UnknownParameter
from cosmotension.core.prior import Cut, Prior
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run
from cosmotension.runs.tuning import FEWEST_PRIOR_POINTS, NOT_UNIFORM, SLIGHT_CUT, SLIGHT_WIDENING

Bounds = Mapping[str, tuple[float, float]]


@dataclass(frozen=True, kw_only=True)
class PriorChange:
    """New distributions for some parameters, limits on any, and a further cut. A run's own cut stays."""

    distributions: Mapping[str, Distribution] = field(default_factory=dict)
    bounds: Bounds = field(default_factory=dict)
    where: Cut | None = None

    def log_factor(self, points: Run) -> Floats:
        """log π'/π at each point, up to the constant that `log_share` gives."""
        columns = points.columns()
        factor = np.where(self._allows(columns, len(points)), 0, -np.inf)
        for name, new in self.distributions.items():
            old = log_density(points.prior.distributions[name], columns[name])
            factor += log_density(new, columns[name]) - np.where(old > -np.inf, old, np.inf)
        return factor

    def log_share(self, run: Run, size: int, rng: np.random.Generator) -> Estimate | None:
        """log ⟨factor⟩ over the run's prior: for limits, the share f that they keep. None if unknown.

        It is exact for a stated prior with no cut, comes from `size` draws where the cut's code is at
        hand, and otherwise from a nested run's own points.
        """
        stated = None
        if run.info.prior and not has_hidden_cut(run) and self._trusts_prior(run):
            with suppress(UnknownParameter):  # a derived column, whose formula the file does not hold
                stated = self._from_prior(run, run.info.prior, size, rng)
        # A slight hidden cut may still be much of what narrow limits keep.
        if stated and run.prior.hidden_share <= SLIGHT_CUT * math.exp(stated.value):
            return stated
        return (self._from_points(run) if isinstance(run, NestedRun) else None) or stated

    def applied_to(self, prior: Prior) -> Prior:
        """The prior with its distributions changed. Cuts on anything else are left to the caller."""
        changed = {**prior.distributions, **self.distributions}
        for name in changed.keys() & self.bounds.keys():
            changed[name] = restricted(changed[name], *self.bounds[name])
        return replace(prior, distributions=changed)

    def cuts(self, prior: Prior) -> bool:
        """Whether it does more than change the prior's distributions."""
        return self.where is not None or not self.bounds.keys() <= prior.distributions.keys()

    def log_uncut_share(self, prior: Prior) -> float:
        """`log_share` with no cut, and with limits only on the prior's own parameters."""
        changed = {**prior.distributions, **self.distributions}
        kept = [mass(changed[name], *limits) for name, limits in self.bounds.items() if name in changed]
        return sum(math.log(share) if share > 0 else -math.inf for share in kept)

    def _allows(self, columns: Columns, size: int) -> Bools:
        inside = np.ones(size, dtype=bool)
        for name, (low, high) in self.bounds.items():
            inside &= (columns[name] >= low) & (columns[name] <= high)
        return inside & self.where(columns) if self.where else inside

    def _trusts_prior(self, run: Run) -> bool:
        """Bare limits stand for a uniform prior unless the run's own points say otherwise."""
        stated = run.prior.distributions
        return not run.prior.limits_only or all(
            may_be_uniform(run, name, *support(stated[name])) for name in self.bounds if name in stated
        )

    def _from_prior(self, run: Run, prior: Prior, size: int, rng: np.random.Generator) -> Estimate | None:
        uncut = self.log_uncut_share(prior)
        if prior.where is None and not self.cuts(prior):
            return Estimate(uncut, 0.0)
        cube = rng.random((size, len(prior.names)))
        new = self.applied_to(prior)
        theta = new.transform(cube)
        theta = theta[new.allows(theta)]
        hits = int(self._allows(new.columns(theta), len(theta)).sum()) if len(theta) else 0
        if hits < FEWEST_PRIOR_POINTS:
            return None
        variance = 1 / hits - 1 / size
        if run.prior.allowed_fraction and prior.where:  # the very number that normalised log Z
            before = run.prior.allowed_fraction.value
        else:
            before = prior.allows(prior.transform(cube)).mean()
            variance += (1 / before - 1) / size
        return Estimate(uncut + math.log(hits / size / before), math.sqrt(variance))

    def _from_points(self, run: NestedRun) -> Estimate | None:
        """A nested run's points, weighted by their volumes, are a sample of its prior."""
        if self.widens(run):
            return None
        log_terms = run.log_widths + self.log_factor(run)
        if (top := log_terms.max()) == -np.inf:
            return None
        terms, widths = np.exp(log_terms - top), np.exp(run.log_widths)
        if effective_size(terms) < FEWEST_PRIOR_POINTS:
            return None
        change = terms / terms.sum() - widths / widths.sum()
        variance = run.nested_stage.errors.noise.covariance(change[None]).item()
        return Estimate(float(top + np.log(terms.sum() / widths.sum())), math.sqrt(variance))

    def widens(self, run: Run) -> list[tuple[str, float]]:
        """The limits of the run's prior, as (name, limit), beyond which the new one has weight."""
        edges = []
        for name, new in self.distributions.items():
            low, high = support(run.prior.distributions[name])
            beyond = {low: mass(new, -math.inf, low), high: mass(new, high, math.inf)}
            edges += [(name, edge) for edge, share in beyond.items() if share > SLIGHT_WIDENING]
        return edges


def has_hidden_cut(run: Run) -> bool:
    """Whether part of the prior was cut out by code that the run no longer has."""
    return run.prior.hidden_share > SLIGHT_CUT


def all_cuts(priors: Sequence[Prior]) -> Cut:
    """Every prior's cut at once, each with the derived parameters that it was written for."""

    def allows(columns: Columns) -> Bools:
        found = [each.where(_with_derived(columns, each.derived)) for each in priors if each.where]
        return np.asarray(np.logical_and.reduce(np.broadcast_arrays(*found)))

    return allows


def _with_derived(columns: Columns, derived: Derived) -> Columns:
    missing = {name: rule for name, rule in derived.items() if name not in columns}
    return Parameters(columns, missing) if missing else columns


def may_be_uniform(run: Run, name: str, low: float, high: float) -> bool:
    """Whether the run could have had a prior on `name` that is uniform from `low` to `high`."""
    if not math.isfinite(high - low):
        return False
    u = (run[name] - low) / (high - low)
    if not (u.min() >= 0 and u.max() <= 1):
        return False
    if not isinstance(run, NestedRun):
        return True
    chance_of_end_gap = (1 - max(u.min(), 1 - u.max())) ** run.nlive[0]
    return bool(min(kolmogorov_p(u, np.exp(run.log_widths)), chance_of_end_gap) > NOT_UNIFORM)


def checked_bounds(bounds: Bounds | None) -> dict[str, tuple[float, float]]:
    try:
        checked = {name: (float(low), float(high)) for name, (low, high) in (bounds or {}).items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f'bounds are names and limits, as in {{"H0": (60, 80)}}, not {bounds!r}.') from error
    for name, (low, high) in checked.items():
        if not low < high:
            raise InputError(f"the bounds on {name} are {low:g} to {high:g}: the lower must come first.")
    return checked
