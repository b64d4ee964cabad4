"""Proposition 1 from the existing runs: log R, log I and log S under narrower priors.

If a region holds a share f of a run's prior and m of its posterior, that run's evidence becomes Z m / f.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import Distribution, Uniform, cdf
from cosmotension.core.errors import InputError, unknown
from cosmotension.core.estimate import Estimate
from cosmotension.core.prior import Prior
from cosmotension.runs.draws import Draws, gaussian_draws
from cosmotension.runs.prior_change import Bounds, PriorChange, may_be_uniform
from cosmotension.runs.reweighting import Reweighter
from cosmotension.runs.run import Run
from cosmotension.runs.tuning import PRIOR_DRAWS
from cosmotension.tension.common_prior import is_derived, stated_priors
from cosmotension.tension.comparison import judge_runs
from cosmotension.tension.results import Narrowing, Sensitivity, describe_bounds
from cosmotension.tension.sentences import conclusion, cuts_nothing, under_bounds
from cosmotension.tension.shared import common_columns

TAIL = 0.0027
"""The narrowest box leaves out at most this share of any posterior: 3 sigma, for one parameter."""
STEPS = 8
_CURVE_PRIOR_DRAWS = 2048


def prior_sensitivity(
    runs: Sequence[Run],
    drawn: Sequence[Draws],
    labels: Sequence[str],
    bounds: Bounds,
    rng: np.random.Generator,
) -> Sensitivity | str:
    """The sensitivity of a comparison (its joint run last), or the reason that there is none."""
    _check_names(runs, labels, bounds)
    has_log_r = all(each.log_z is not None for each in drawn)
    runs, notes = _with_stated_priors(runs, bounds if has_log_r else {})
    priors = _shared_priors(runs)
    reason = _obstacle(runs, priors) if has_log_r else "there is no log R to follow as the prior narrows."
    if reason and not bounds:
        return reason
    needed = {*priors, *bounds, *set.intersection(*(set(run.names) for run in runs))}
    fewer = [run.only(needed) for run in runs]
    narrower = _Narrower(fewer, drawn, labels, rng)
    stated = narrower.to(bounds, PRIOR_DRAWS) if bounds else None
    try:
        curve, complete = ([], False) if reason else _curve(narrower, fewer, priors)
    except InputError as error:
        curve, complete, reason = [], False, f"the narrowest prior could not be found: {error}"
    if reason and not stated:
        return reason
    sentences = [conclusion(curve[0], curve[-1], complete)] if curve else []
    if stated and not (curve and notes and cuts_nothing(stated)):
        sentences.append(under_bounds(stated))
    shared = (name for name in runs[-1].prior.sampled or () if sum(name in run.names for run in runs) > 2)
    if curve and (unstated := [name for name in shared if name not in priors]):
        notes.append(f"The prior on {', '.join(unstated)} is not stated, so it was not narrowed.")
    if curve and any(run.prior.limits_only for run in runs):
        notes.append("The files give only limits, so the prior is taken as uniform between them.")
    return Sensitivity(
        curve=tuple(curve),
        narrowest=curve[-1] if complete else None,
        stated=stated,
        summary=" ".join(sentences + notes),
    )


class _Narrower:
    """The comparison inside any bounds."""

    def __init__(
        self, runs: Sequence[Run], drawn: Sequence[Draws], labels: Sequence[str], rng: np.random.Generator
    ) -> None:
        self._runs, self._drawn, self._labels, self._rng = runs, drawn, labels, rng
        self._reweighters = [Reweighter(run, each) for run, each in zip(runs, drawn, strict=True)]

    def to(self, bounds: Bounds, prior_draws: int) -> Narrowing:
        drawn, kept = list(self._drawn), 1.0
        members: dict[tuple[str, ...], list[int]] = {}
        for i, (run, reweighter) in enumerate(zip(self._runs, self._reweighters, strict=True)):
            if not (own := {name: limits for name, limits in bounds.items() if name in run.names}):
                continue
            members.setdefault(tuple(own), []).append(i)
            try:
                result = reweighter(PriorChange(bounds=own).log_factor(reweighter.points))
            except InputError as error:
                raise InputError(f"{self._labels[i]}, with {describe_bounds(own)}: {error}") from None
            drawn[i] = result.moments.draws(len(drawn[i].d), self._rng)
            kept = min(kept, result.overlap)

        # Runs with the same bounded parameters have the same f, so its error cancels where f does.
        volume, joint = None if bounds else Estimate(0.0, 0.0), len(drawn) - 1
        for names, group in members.items():
            change = PriorChange(bounds={name: bounds[name] for name in names})
            share = self._log_share(change, group, prior_draws)
            cancels = len(group) == 2 and joint in group
            if joint in group:
                volume = share
            log_f = None if share is None else self._draws(share)
            for i in [] if cancels else group:
                log_z = drawn[i].log_z
                drawn[i] = replace(drawn[i], log_z=None if log_z is None or log_f is None else log_z - log_f)
        judged = judge_runs(drawn, self._labels)
        values = {
            key: getattr(judged, key) for key in ("log_r", "log_i", "log_s", "d", "p", "sigma", "verdict")
        }
        return Narrowing(
            bounds=dict(bounds),
            log_volume=None if volume is None else min(volume.value, 0.0),
            log_volume_error=(volume.error if volume else None) or 0.0,
            posterior_kept=kept,
            **values,
        )

    def _draws(self, estimate: Estimate) -> Floats:
        size = len(self._drawn[0].d)
        return gaussian_draws([estimate.value], [[(estimate.error or 0) ** 2]], size, self._rng).ravel()

    def _log_share(self, change: PriorChange, group: Sequence[int], size: int) -> Estimate | None:
        """The best estimate of log f that any of these runs has."""
        found = []
        for run in (self._runs[i] for i in group):
            if share := change.log_share(run, size, self._rng):
                found.append(share)
                if share.error == 0 or (run.info.prior and run.info.prior.where):
                    break
        return min(found, key=lambda share: share.error or 0, default=None)


def _curve(
    narrower: _Narrower, runs: Sequence[Run], priors: dict[str, Distribution]
) -> tuple[list[Narrowing], bool]:
    """Steps from the whole prior to the narrowest box, as far as f is known, and whether they reach it."""
    box = {name: _bulk(runs, name, TAIL / 2 / len(priors)) for name in priors}
    ways = np.arange(1, STEPS + 1) / STEPS
    boxes = [{name: _part_way(priors[name], box[name], way) for name in priors} for way in ways]
    # Posteriors that cross the whole box may still be narrow in a derived parameter, such as H0.
    derived = [name for name in common_columns(runs) if all(is_derived(run, name) for run in runs)]
    limits = {name: _bulk(runs, name, TAIL / 2 / len(derived)) for name in derived}
    for margin in (1.0, 0.5, 0.2, 0.0) if derived else ():
        pads = {name: margin * (high - low) for name, (low, high) in limits.items()}
        boxes.append(
            box | {name: (low - pads[name], high + pads[name]) for name, (low, high) in limits.items()}
        )

    curve = [narrower.to({}, 0)]
    for bounds in boxes:
        narrowed = narrower.to(bounds, _CURVE_PRIOR_DRAWS * (8 if bounds in (box, boxes[-1]) else 1))
        if narrowed.log_r is None or narrowed.log_volume is None:
            break
        curve.append(narrowed)
    return _distinct(curve), len(curve) > STEPS


def _distinct(curve: list[Narrowing]) -> list[Narrowing]:
    """The curve less steps that narrow the prior by no more than the noise in f."""
    kept = [curve[-1]]
    for step in reversed(curve[1:-1]):
        gap = max(3 * step.log_volume_error, 0.02)
        if (kept[-1].log_volume or 0) + gap < (step.log_volume or 0) < -gap:
            kept.append(step)
    return [curve[0], *reversed(kept)] if len(curve) > 1 else curve


def _bulk(runs: Sequence[Run], name: str, tail: float) -> tuple[float, float]:
    """Limits that leave out at most `tail` of any run's posterior on each side."""
    limits = []
    for posterior in (run.posterior for run in runs if name in run.names):
        used = posterior.weights > 1e-3 * tail / len(posterior)
        values = posterior[name][used]
        if not np.isfinite(values).all():
            raise InputError(f"{name} is not finite at every point.")
        heights, edges = np.histogram(values, 2048, weights=posterior.weights[used])
        low, high = np.searchsorted(heights.cumsum() / heights.sum(), [tail, 1 - tail])
        limits += [float(edges[low]), float(edges[high + 1])]
    return min(limits), max(limits)


def _part_way(prior: Distribution, limits: tuple[float, float], way: float) -> tuple[float, float]:
    """Limits around `limits` that keep their share of the prior to the power `way`."""
    ends = cdf(prior, np.array(limits))
    share = ends[1] - ends[0]
    if way == 1 or not 0 < share < 1:
        return limits
    start = ends[0] * (1 - share**way) / (1 - share)
    u: Floats = np.array([start, start + share**way]).clip(1e-15, 1 - 1e-15)
    low, high = prior.ppf(u)
    return min(float(low), limits[0]), max(float(high), limits[1])


def _shared_priors(runs: Sequence[Run]) -> dict[str, Distribution]:
    """The stated priors that R depends on: those of parameters in two or more datasets."""
    stated = {name: each for run in runs for name, each in stated_priors(run).items()}
    return {
        name: each
        for name, each in stated.items()
        if name in runs[-1].names and sum(name in run.names for run in runs[:-1]) > 1
    }


def _obstacle(runs: Sequence[Run], priors: dict[str, Distribution]) -> str | None:
    if not all(run.names for run in runs):
        return "a run has no parameters, only likelihoods."
    if len(runs) == 2:
        return "the runs do not say which parameters are copies of each other: give bounds on every copy."
    if not priors:
        return "the runs state no prior on a shared parameter: state one with --bounds NAME=LO:HI."
    return None


def _check_names(runs: Sequence[Run], labels: Sequence[str], bounds: Bounds) -> None:
    for name in bounds:
        having = [name in run.names for run in runs]
        if not any(having):
            raise unknown("parameter", name, dict.fromkeys(each for run in runs for each in run.names))
        # A run without a sampled parameter does not depend on it; without a derived one, it still may.
        derived = any(is_derived(run, name) for run in runs)
        for i, (run, label) in enumerate(zip(runs, labels, strict=True)):
            needed = len(runs) > 2 and (i == len(runs) - 1 or not any(having[:-1]))
            if not having[i] and (derived or needed or not run.names or name in stated_priors(run)):
                raise InputError(f"cannot put bounds on {name}: {label} has no such column.")


def _with_stated_priors(runs: Sequence[Run], bounds: Bounds) -> tuple[list[Run], list[str]]:
    """Where the runs state no prior, bounds that hold every point, and are filled, state a uniform one."""
    uniform = {
        name: Uniform(*limits)
        for name, limits in bounds.items()
        if not any(name in stated_priors(run) or is_derived(run, name) for run in runs)
        and all(may_be_uniform(run, name, *limits) for run in runs if name in run.names)
    }
    if not uniform:
        return list(runs), []
    priors = [Prior({name: uniform[name] for name in uniform if name in run.names}) for run in runs]
    stated = [
        run.with_prior(stated=(run.info.prior or Prior({})).extended(prior))
        for run, prior in zip(runs, priors, strict=True)
    ]
    spelt = describe_bounds({name: bounds[name] for name in uniform})
    return stated, [f"The runs' own prior is taken as uniform, with {spelt}."]
