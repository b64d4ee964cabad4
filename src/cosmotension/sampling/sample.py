"""`ct.sample`: a likelihood and a prior in, a run out."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from cosmotension import __version__
from cosmotension.model.arrays import Floats
from cosmotension.model.dataset import Dataset, joint_prior
from cosmotension.model.errors import InputError, unknown
from cosmotension.model.prior import Prior
from cosmotension.runs.estimate import Estimate
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun, Refinement
from cosmotension.runs.weighted import WeightedRun
from cosmotension.sampling.checkpoint import Checkpoint
from cosmotension.sampling.likelihood import Likelihood
from cosmotension.sampling.nested import nested_sampling
from cosmotension.sampling.prior_draws import allowed_fraction, first_points
from cosmotension.sampling.progress import Show, progress_bar
from cosmotension.sampling.reconciliation import reconcile
from cosmotension.sampling.refinement import Refiner
from cosmotension.sampling.target import OVERSAMPLING, Target
from cosmotension.sampling.workers import Workers

MIN_LIVE, MAX_LIVE = 10, 100_000
MAX_PRIOR_DRAWS = 1_000_000
MAX_DIMENSIONS = 100
NESTED_CALLS = 200_000_000  # the default budgets: refinement gets the larger of its own and the calls so far
REFINEMENT_CALLS = 1_000_000
NESTED_SHARE = 0.8  # of a stated budget


def sample(
    likelihood: Callable[..., Any] | Dataset | Sequence[Dataset],
    prior: Prior,
    *,
    nlive: int = 1000,
    seed: int = 0,
    refine: bool = True,
    nprior: int | None = None,
    max_calls: int | None = None,
    vectorized: bool = True,
    checkpoint: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> NestedRun:
    """Nested sampling, then refinement until log Z is known to 0.01, ⟨log L⟩ to 0.03 and d to 1% or 0.05.

    likelihood: a function from points (n, d) to log L (n,), a Dataset, or several to multiply.
    refine: False gives plain nested sampling.
    nprior: start from this many prior draws in place of `nlive`: the paper's boosted prior phase.
    max_calls: the budget of likelihood calls, which is checked between steps.
    vectorized: False if the function takes one point (d,) at a time.
    checkpoint: a file from which the same call resumes after an interruption.
    executor: workers for a costly likelihood. The result does not depend on their number.
    """
    source, prior = _problem(likelihood, prior, vectorized)
    nlive = _whole("nlive", nlive, MIN_LIVE, MAX_LIVE)
    nprior = nlive if nprior is None else _whole("nprior", nprior, nlive, MAX_PRIOR_DRAWS)
    max_calls = None if max_calls is None else _whole("max_calls", max_calls, 2 * nprior, math.inf)
    seed = _whole("seed", seed, 0, math.inf)
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(f"executor must be a concurrent.futures.Executor, not {executor!r}.")
    fast = {name for dataset in source.datasets for name in dataset.fast}

    with ExitStack() as stack:
        evaluate: Callable[[Floats], Floats] = source
        if executor is not None:
            evaluate = Workers(source, executor, together=OVERSAMPLING if fast else 1)
        evaluate = stack.enter_context(_one_thread_outside(evaluate))
        if checkpoint is not None:
            evaluate = stack.enter_context(closing(Checkpoint(Path(checkpoint).expanduser(), evaluate)))
        show = stack.enter_context(progress_bar(progress))
        run = _run(Target(prior, evaluate, fast), nlive, nprior, seed, bool(refine), max_calls, show)

    for dataset in source.datasets:
        if dataset.check:
            weights = run.posterior.weights
            theta = run.posterior.samples[weights > 0, : len(prior.names)]
            dataset.check(prior.columns(theta), weights[weights > 0])
    return run


def _run(
    target: Target, nlive: int, nprior: int, seed: int, refine: bool, max_calls: int | None, show: Show
) -> NestedRun:
    for_nesting, for_cut, for_refining = np.random.default_rng(seed).spawn(3)
    prior, names = target.prior, (*target.prior.names, *target.prior.derived)
    budget = NESTED_CALLS if max_calls is None else max_calls * (NESTED_SHARE if refine else 1)
    first = first_points(target, nprior, for_nesting)
    fraction, fraction_error = allowed_fraction(target, for_cut)
    dead = nested_sampling(
        target, *first, nlive, budget, for_nesting, lambda done: show("Nested sampling", done, target.calls)
    )
    nested_calls, refinement = target.calls, None
    warnings = [] if dead.finished else [f"nested sampling stopped short, after {nested_calls:,} calls."]
    if refine:
        plain = NestedRun(log_l=dead.log_l, log_l_birth=dead.log_l_birth)
        bridge = Refiner(target, dead.z, dead.log_l, plain.weights, for_refining).run(
            max_calls or nested_calls + max(REFINEMENT_CALLS, nested_calls),
            fraction_error**2,
            lambda done: show("Refining", done, target.calls),
        )
        result, more = reconcile(bridge, plain, dead.finished, fraction, fraction_error, for_refining)
        warnings += more
        if result:
            z, log_l, weights = bridge.posterior()
            posterior = WeightedRun(log_l=log_l, weights=weights, samples=_columns(target, z), names=names)
            refinement = Refinement(posterior=posterior, mean=result.mean, covariance=result.covariance)

    settings = {"seed": seed, "nlive": nlive, "nprior": nprior, "refine": refine, "max_calls": max_calls}
    info = RunInfo(
        prior=prior,
        sampled=prior.names,
        allowed_fraction=Estimate(fraction, fraction * fraction_error),
        settings=settings | {"calls": target.calls, "nested_calls": nested_calls, "version": __version__},
        warnings=tuple(warnings),
    )
    return NestedRun(
        log_l=dead.log_l,
        log_l_birth=dead.log_l_birth,
        samples=_columns(target, dead.z),
        names=names,
        info=info,
        refinement=refinement,
    )


def _columns(target: Target, z: Floats) -> Floats:
    """The sampled parameters, then the derived ones."""
    theta = target.parameters(z)
    columns = target.prior.columns(np.asfortranarray(theta))
    return np.column_stack(
        [theta, *(np.broadcast_to(columns[name], len(z)) for name in target.prior.derived)]
    )


def _problem(likelihood: Any, prior: Prior, vectorized: bool) -> tuple[Likelihood, Prior]:
    """The likelihood in one form, and the prior with every dataset's nuisance parameters."""
    if not isinstance(prior, Prior):
        raise InputError(f'the prior must be a Prior, as in Prior({{"x": Uniform(0, 1)}}), not {prior!r}.')
    source = [likelihood] if isinstance(likelihood, Dataset) else likelihood
    if not callable(source):
        if not (isinstance(source, Sequence) and source and all(isinstance(x, Dataset) for x in source)):
            raise InputError(
                f"the likelihood must be a function, a Dataset or a list of them, not {source!r}."
            )
        if len(set(source)) < len(source):
            raise InputError("a dataset is in the list twice, which would count its data twice.")
        if not vectorized and all(dataset.vectorized for dataset in source):
            raise InputError("a dataset says for itself how it is called: Dataset(..., vectorized=False).")
        prior = joint_prior(source, prior)
        for name in (name for dataset in source for name in dataset.fast if name not in prior.names):
            raise unknown("fast parameter", name, prior.names)
    if not 1 <= len(prior.names) <= MAX_DIMENSIONS:
        raise InputError(f"the prior has {len(prior.names)} parameters; it needs 1 to {MAX_DIMENSIONS}.")
    return Likelihood(source, prior, vectorized), prior


def _whole(name: str, value: Any, low: float, high: float) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not (is_whole and low <= int(value) <= high):
        limits = f"from {low:,} to {high:,}" if high < math.inf else f"of {low:,} or more"
        raise InputError(f"{name} must be a whole number {limits}, not {value!r}.")
    return int(value)


@contextmanager
def _one_thread_outside(likelihood: Callable[[Floats], Floats]) -> Iterator[Callable[[Floats], Floats]]:
    """Our matrices are small, and their rounding must not depend on threads. The likelihood keeps its own."""
    blas = ThreadpoolController().select(user_api="blas")
    threads = {library["prefix"]: library["num_threads"] for library in blas.info()}

    def with_threads(theta: Floats) -> Floats:
        with blas.limit(limits=threads):
            return likelihood(theta)

    with blas.limit(limits=1):
        yield with_threads if max(threads.values(), default=1) > 1 else likelihood
