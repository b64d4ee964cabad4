"""The default method: nested sampling, then refinement. The two stages check each other."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.runs.draws import Moments
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.sampling import checks, tuning
from cosmotension.sampling.nested import nested_sampling
from cosmotension.sampling.prior_draws import first_points
from cosmotension.sampling.progress import Show
from cosmotension.sampling.refinement import Refiner
from cosmotension.sampling.solution import Solution, Stopping
from cosmotension.sampling.target import Target


@dataclass(frozen=True)
class Settings:
    """The options of `ct.sample` that decide a run's numbers."""

    nlive: int | None
    nprior: int | None
    seed: int
    refine: bool
    max_calls: int | None


def run_stages(
    target: Target, settings: Settings, allowed: Estimate, rng: Generator, show: Show
) -> NestedRun:
    """Run both stages. If they fail their checks, try again with longer chains, where the budget allows.

    allowed: the share of the prior that its cut leaves.
    """
    run, suspect = _attempt(target, settings, allowed, rng, show, tuning.MEMORY)
    if suspect and tuning.REPEAT_COST * target.calls < (settings.max_calls or tuning.NESTED_CALLS):
        run, _ = _attempt(target, settings, allowed, rng, show, tuning.CAREFUL_MEMORY)
    return run


def _attempt(
    target: Target, settings: Settings, allowed: Estimate, rng: Generator, show: Show, memory: float
) -> tuple[NestedRun, bool]:
    """A run, and whether longer chains might mend it."""
    space, start, stated = target.space, target.calls, settings.max_calls
    budget = (
        tuning.NESTED_CALLS if stated is None else stated * (tuning.NESTED_SHARE if settings.refine else 1)
    )
    affordable = (budget - start) / tuning.usual_calls(space.dimensions)
    nlive = settings.nlive or int(np.clip(affordable, tuning.MIN_LIVE, tuning.DEFAULT_LIVE))
    nprior = settings.nprior or nlive
    first_z, first_log_l = first_points(target, nprior, rng)
    notes = checks.flat_likelihood(first_log_l)
    dead = nested_sampling(target, first_z, first_log_l, nlive, memory, budget, rng, show)
    nested_calls = target.calls - start
    nested = NestedRun(log_l=dead.log_l, log_l_birth=dead.log_l_birth)
    space.check_reach(dead.z, nested.weights)
    if not dead.finished:
        notes.append(checks.unfinished(nested, nlive, target.calls, settings.refine))

    record = {"method": "nested", "nlive": nlive, "nprior": nprior, "nested_calls": nested_calls}

    def finish(solution: Solution | None) -> NestedRun:
        return NestedRun(
            log_l=dead.log_l,
            log_l_birth=dead.log_l_birth,
            samples=space.columns(dead.z),
            names=space.names,
            info=RunInfo(settings=record, warnings=tuple(notes)),
            refinement=solution.as_run(space) if solution else None,
        )

    if not settings.refine:
        return finish(None), checks.fails_insertion_test(nested)

    refiner = Refiner(target, dead.z, dead.log_l, nested.weights, rng)
    scouts, found = refiner.scouts(rng.spawn(1)[0]), dead.z[:0]
    if stated is None or stated > 2 * target.calls:
        early = np.flatnonzero(dead.log_l > -np.inf)[: nprior + (tuning.SCREENED - 1) * nlive]
        by_chance, calls = min(4 + nlive // 50, tuning.MAX_SCOUTS), tuning.SCOUT_SHARE * nested_calls
        found = scouts.lost_modes(dead.z[early], dead.log_l[early], by_chance, calls)
    if len(found):
        refiner.cover(found)
    max_calls = stated or target.calls + max(tuning.REFINEMENT_CALLS, nested_calls)
    stopping = Stopping(tuning.REFINEMENT_GOALS, max_calls, allowed)
    bridge = refiner.run(min(tuning.DRAWS_PER_LIVE_POINT * nlive, tuning.MAX_STORED), stopping, show)
    if bridge.effective_draws < tuning.MIN_EFFECTIVE_DRAWS or refiner.acceptance < tuning.MIN_ACCEPTANCE:
        if not dead.finished:
            raise InputError(checks.OUT_OF_CALLS)
        notes.append(checks.REFINEMENT_FAILED)
        return finish(None), False

    solution, unmet = stopping.concluded(bridge.solution())
    plain = Moments.of(nested.draws(400, rng))
    unrefined = Solution(plain, dead.z, dead.log_l, nested.weights)
    # With no other modes to lose, the nested stage is the one at fault: a small mode's share can drift up.
    may_have_lost = dead.finished and not scouts.all_came_home
    if may_have_lost and checks.evidence_lost(solution.moments, plain) > tuning.DISAGREEMENT:
        note, moments = checks.keep_nested_stage(solution.moments, plain)
        notes.append(note)
        return finish(unrefined._replace(moments=moments)), True

    if unmet:
        notes.append(checks.short_of_goals(solution.moments))
    if len(found):
        lost, from_mode = checks.lost_mode(solution, unrefined, scouts.beyond)
        solution = solution.widened(from_mode)
        if lost:  # the stages are then bound to disagree
            notes += lost
            return finish(solution), False
    disagreement, from_gap = checks.compare_stages(solution.moments, plain, dead.finished)
    solution = solution.widened(from_gap)
    missed, from_tails = checks.missed_tails(solution, nested)
    notes += disagreement + missed
    return finish(solution.widened(from_tails)), bool(disagreement)
