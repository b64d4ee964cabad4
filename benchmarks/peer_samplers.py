"""Other samplers on the problems of `benchmarks.problems` whose prior is the unit cube, with no cut."""

import functools
import time
from typing import NamedTuple

import numpy as np

import cosmotension as ct


class Run(NamedTuple):
    log_z: float
    error: float
    cpu: float
    calls: int


def run_dynesty(problem, seed, nlive=500):
    from dynesty import NestedSampler

    start = time.process_time()
    sampler = NestedSampler(
        lambda x: float(problem.log_l(x)),
        lambda u: u,
        problem.dimensions,
        nlive=nlive,
        rstate=np.random.default_rng(seed),
    )
    sampler.run_nested(print_progress=False)
    results = sampler.results
    return Run(results.logz[-1], results.logzerr[-1], time.process_time() - start, int(results.ncall.sum()))


def run_nautilus(problem, seed):
    """Without its neural networks, which cost more than they save on a cheap likelihood."""
    from nautilus import Sampler

    start = time.process_time()
    sampler = Sampler(
        lambda u: u, problem.log_l, problem.dimensions, vectorized=True, n_networks=0, seed=seed
    )
    sampler.run()
    return Run(sampler.log_z, sampler.n_eff**-0.5, time.process_time() - start, int(sampler.n_like))


@functools.cache
def _blackjax(problem, nlive):
    """Its compiled functions, with the two slices for each dimension that its manual asks for."""
    import blackjax
    import jax
    import jax.numpy as jnp

    def log_prior(x):
        return jnp.where(jnp.all((x > 0) & (x < 1)), 0.0, -jnp.inf)

    sampler = blackjax.nss(log_prior, lambda x: problem.log_l(x, jnp), 2 * problem.dimensions, nlive // 10)

    @jax.jit
    def step(key, state):
        key, used = jax.random.split(key)
        state, info = sampler.step(used, state)
        calls = (info.update_info.num_expansions + info.update_info.num_shrink + 2).sum()
        share = state.integrator.logZ_live - state.integrator.logZ
        return key, state, (info.particles.loglikelihood, info.particles.loglikelihood_birth), calls, share

    start = jax.jit(sampler.init)
    key, state, *_ = step(jax.random.key(0), start(_prior_draws(problem, nlive, 0)))
    jax.block_until_ready(step(key, state))
    return start, step


def _prior_draws(problem, n, seed):
    return np.random.default_rng(seed).random((n, problem.dimensions)).astype(np.float32)


def run_blackjax(problem, seed, nlive=1000):
    import jax

    initial, step = _blackjax(problem, nlive)
    start = time.process_time()
    key, state = jax.random.key(seed), initial(_prior_draws(problem, nlive, seed))
    dead, calls, share = [], nlive, 0.0
    while not share < -3:
        key, state, contours, more, share = step(key, state)
        dead.append(contours)
        calls += int(more)
    cpu = time.process_time() - start
    dead.append((state.particles.loglikelihood, state.particles.loglikelihood_birth))
    log_l, birth = (np.concatenate(each).astype(float) for each in zip(*dead, strict=True))
    log_z = ct.NestedRun(log_l=log_l, log_l_birth=birth).stats().log_z
    return Run(log_z.value, log_z.error, cpu, calls)
