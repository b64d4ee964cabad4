"""`ct.sample`: a likelihood and a prior in, a run out."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from cosmotension import __version__
from cosmotension.core.arrays import Floats
from cosmotension.core.dataset import Dataset
from cosmotension.core.errors import InputError
from cosmotension.core.likelihood import Likelihood
from cosmotension.core.prior import Prior
from cosmotension.runs.nested import NestedRun
from cosmotension.sampling import tuning
from cosmotension.sampling.checkpoint import Checkpoint
from cosmotension.sampling.prior_draws import allowed_fraction
from cosmotension.sampling.progress import progress_bar
from cosmotension.sampling.space import Space
from cosmotension.sampling.stages import Settings, run_stages
from cosmotension.sampling.target import Target
from cosmotension.sampling.workers import Workers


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
    source = Likelihood(likelihood, prior, vectorized)
    prior = source.prior
    if not 1 <= len(prior.names) <= tuning.MAX_DIMENSIONS:
        raise InputError(
            f"the prior has {len(prior.names)} parameters; it needs 1 to {tuning.MAX_DIMENSIONS}."
        )
    nlive = _whole("nlive", nlive, tuning.MIN_LIVE, tuning.MAX_LIVE)
    nprior = nlive if nprior is None else _whole("nprior", nprior, nlive, tuning.MAX_PRIOR_DRAWS)
    max_calls = None if max_calls is None else _whole("max_calls", max_calls, 2 * nprior, math.inf)
    seed = _whole("seed", seed, 0, math.inf)
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(f"executor must be a concurrent.futures.Executor, not {executor!r}.")
    space = Space(prior, fast={name for dataset in source.datasets for name in dataset.fast})

    settings = Settings(nlive, nprior, seed, bool(refine), max_calls)
    problem = source.problem()

    with ExitStack() as stack:
        evaluate: Callable[[Floats], Floats] = source
        if executor is not None:
            evaluate = Workers(source, executor, together=space.repeats)
        evaluate = stack.enter_context(_one_thread_outside(evaluate))
        if checkpoint is not None:
            evaluate = stack.enter_context(closing(Checkpoint(Path(checkpoint).expanduser(), evaluate)))
        show = stack.enter_context(progress_bar(progress))
        target, rng = Target(space, evaluate), np.random.default_rng(seed)
        allowed = allowed_fraction(space, rng)
        run = run_stages(target, settings, allowed, rng, show)

    calls = target.calls + len(problem.probe_rows)
    record = {**asdict(settings), **run.info.settings, "calls": calls, "version": __version__}
    run = run.with_info(problem=problem, settings=record).with_prior(allowed_fraction=allowed)
    for dataset in source.datasets:
        if dataset.check:
            weights = run.posterior.weights
            theta = run.posterior.samples[weights > 0, : len(prior.names)]
            dataset.check(prior.columns(theta), weights[weights > 0])
    return run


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
