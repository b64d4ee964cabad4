"""A change of prior: the factor that it puts on each point, and the normalisation of that factor."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.distributions import (
    Distribution,
    LogUniform,
    Normal,
    Tabulated,
    TruncatedNormal,
    Uniform,
)
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.core.parameters import Columns, Derived, Parameters, UnknownParameter
from cosmotension.core.prior import Cut, Prior
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run, kish

Bounds = Mapping[str, tuple[float, float]]

MIN_PRIOR_POINTS = 25
"""A share of the prior is not estimated from fewer effective points."""
_SLIGHT = 0.01


@dataclass(frozen=True, kw_only=True)
class PriorChange:
    """New distributions for some parameters, limits on any, and a further cut. A run's own cut stays."""

    distributions: Mapping[str, Distribution] = field(default_factory=dict)
    bounds: Bounds = field(default_factory=dict)
    where: Cut | None = None

    def log_factor(self, points: Run) -> Floats:
        """log π'/π at each point, up to the constant that `log_share` gives."""
        columns = columns_of(points)
        factor = np.where(self._allows(columns, len(points)), 0, -np.inf)
        for name, new in self.distributions.items():
            assert points.info.prior
            old = log_density(points.info.prior.distributions[name], columns[name])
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
        if stated and _hidden_share(run) <= _SLIGHT * math.exp(stated.value):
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
        assert run.info.prior
        stated = run.info.prior.distributions
        return not run.info.prior_is_ranges or all(
            fills(run, name, *support(stated[name])) for name in self.bounds if name in stated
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
        if hits < MIN_PRIOR_POINTS:
            return None
        variance = 1 / hits - 1 / size
        if run.info.allowed_fraction and prior.where:  # the very number that normalised log Z
            before = run.info.allowed_fraction.value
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
        if kish(terms) < MIN_PRIOR_POINTS:
            return None
        noise = volume_noise(terms / terms.sum() - widths / widths.sum(), run)
        return Estimate(float(top + np.log(terms.sum() / widths.sum())), float(np.linalg.norm(noise)))

    def widens(self, run: Run) -> list[tuple[str, float]]:
        """The limits of the run's prior, as (name, limit), beyond which the new one has weight."""
        edges = []
        for name, new in self.distributions.items():
            assert run.info.prior
            low, high = support(run.info.prior.distributions[name])
            beyond = {low: mass(new, -math.inf, low), high: mass(new, high, math.inf)}
            edges += [(name, edge) for edge, share in beyond.items() if share > 1e-3]
        return edges


def volume_noise(terms: Floats, run: NestedRun) -> Floats:
    """How each t_i of Eq. 29 moves Σ terms: it scales its own point's term, and shrinks all later ones."""
    later = terms.sum(axis=-1, keepdims=True) - terms.cumsum(axis=-1)
    return np.asarray(terms - later / run.nlive)


def has_hidden_cut(run: Run) -> bool:
    """Whether part of the prior was cut out by code that the run no longer has."""
    return _hidden_share(run) > _SLIGHT


def _hidden_share(run: Run) -> float:
    allowed, prior = run.info.allowed_fraction, run.info.prior
    return 0.0 if allowed is None or (prior and prior.where) else 1 - allowed.value


def all_cuts(priors: Sequence[Prior]) -> Cut:
    """Every prior's cut at once, each with the derived parameters that it was written for."""

    def allows(columns: Columns) -> Bools:
        found = [each.where(_with_derived(columns, each.derived)) for each in priors if each.where]
        return np.asarray(np.logical_and.reduce(np.broadcast_arrays(*found)))

    return allows


def _with_derived(columns: Columns, derived: Derived) -> Columns:
    missing = {name: rule for name, rule in derived.items() if name not in columns}
    return Parameters(columns, missing) if missing else columns


def fills(run: Run, name: str, low: float, high: float) -> bool:
    """Whether the run could have had a prior on `name` that is uniform from `low` to `high`."""
    if not math.isfinite(high - low):
        return False
    u = (run[name] - low) / (high - low)
    if not (u.min() >= 0 and u.max() <= 1):
        return False
    if not isinstance(run, NestedRun):
        return True
    widths = np.exp(run.log_widths)
    cdf = np.histogram(u, 64, (0, 1), weights=widths)[0].cumsum() / widths.sum()
    distance = np.abs(cdf - np.arange(1, 65) / 64).max()
    # Kolmogorov's distance and the gaps at the ends, each at a chance of about 1e-4.
    return bool(distance < 2.3 / kish(widths) ** 0.5 and max(u.min(), 1 - u.max()) < 10 / run.nlive[0])


def checked_bounds(bounds: Bounds | None) -> dict[str, tuple[float, float]]:
    try:
        checked = {name: (float(low), float(high)) for name, (low, high) in (bounds or {}).items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f'bounds are names and limits, as in {{"H0": (60, 80)}}, not {bounds!r}.') from error
    for name, (low, high) in checked.items():
        if not low < high:
            raise InputError(f"the bounds on {name} are {low:g} to {high:g}: the lower must come first.")
    return checked


def columns_of(run: Run) -> Parameters:
    derived = run.info.prior.derived if run.info.prior else {}
    return Parameters(dict(zip(run.names, run.samples.T, strict=True)), derived)


def support(distribution: Distribution) -> tuple[float, float]:
    low, high = distribution.ppf(np.array([0.0, 1.0]))
    return float(low), float(high)


def cdf(distribution: Distribution, x: Floats) -> Floats:
    return np.asarray((getattr(distribution, "cdf", None) or Tabulated.of(distribution).cdf)(x))


def mass(distribution: Distribution, low: float, high: float) -> float:
    return float(np.diff(cdf(distribution, np.array([low, high])))[0])


def log_density(distribution: Distribution, x: Floats) -> Floats:
    if hasattr(distribution, "logpdf"):
        return np.asarray(distribution.logpdf(x))
    quantiles = np.array(Tabulated.of(distribution).quantiles)
    steps = np.diff(quantiles)[np.searchsorted(quantiles[1:-1], x)].clip(1e-300)
    inside = (x >= quantiles[0]) & (x <= quantiles[-1])
    return np.where(inside, -np.log(steps * (len(quantiles) - 1)), -np.inf)


def restricted(distribution: Distribution, low: float, high: float) -> Distribution:
    """The distribution between two limits, renormalised."""
    start, stop = support(distribution)
    if low <= start and high >= stop:
        return distribution
    low, high = max(low, start), min(high, stop)
    if isinstance(distribution, Uniform | LogUniform):
        return type(distribution)(low, high)
    if isinstance(distribution, Normal | TruncatedNormal):
        return TruncatedNormal(distribution.mean, distribution.sd, low, high)
    ends = cdf(distribution, np.array([low, high])).clip(1e-12, 1 - 1e-12)
    return Tabulated(tuple(distribution.ppf(np.linspace(ends[0], ends[1], 1025)).tolist()))
