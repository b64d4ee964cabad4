"""log Z from Markov chains, against closed forms."""

import numpy as np
import pytest

import cosmotension as ct
from benchmarks.evidence_chains import curved_chain
from tests.perfect import within


@pytest.mark.parametrize(("dimensions", "largest_rms"), [(2, 0.03), (12, 0.03)])
def test_it_is_right_and_its_error_is_honest(dimensions, largest_rms):
    misses, errors = [], []
    for seed in range(6):
        run, prior, truth = curved_chain(dimensions, seed)
        log_z = ct.evidence(run, prior).stats().log_z
        misses.append(log_z.value - truth)
        errors.append(log_z.error)
    assert np.sqrt(np.mean(np.square(misses))) < min(largest_rms, 2.2 * np.mean(errors))


def test_a_wall_a_cut_and_a_gaussian_prior_are_normalised():
    """x is a half Gaussian at its range's edge, y has a Gaussian prior, and the cut keeps a quarter of z."""
    x, y, z = np.random.default_rng(0).standard_normal((3, 8000))
    samples = {"x": abs(x), "y": y / 2**0.5, "z": -abs(z)}
    log_l = -0.5 * sum(values**2 for values in samples.values())
    distributions = {"x": ct.Uniform(0, 10), "y": ct.Normal(0, 1), "z": ct.Uniform(-10, 30)}
    prior = ct.Prior(distributions, where=lambda p: p["z"] < 0)
    run = ct.evidence(ct.WeightedRun(log_l=log_l, samples=samples), prior)
    assert within(run.stats().log_z, np.log((np.sqrt(np.pi / 2) / 10) ** 2 / 2**0.5))
    assert run.stats().log_z.error < 0.03


def test_a_missing_column_is_refused():
    run, prior, _ = curved_chain(6, 0)
    fewer = ct.Prior({name: prior.distributions[name] for name in prior.names[:-1]})
    with pytest.raises(ct.InputError, match="do not explain"):
        ct.evidence(run, fewer)


def test_an_unknown_improper_or_wrong_prior_is_refused():
    run, prior, _ = curved_chain(2, 0, rows=4000)
    partly = run.with_prior(stated=ct.Prior({"x0": ct.Uniform(-30, 30)}), sampled=prior.names)
    narrow = ct.Prior(dict.fromkeys(prior.names, ct.Uniform(-1, 1)))
    unstated = run.with_prior(stated=prior, sampled=prior.names, unstated="an external prior")
    for arguments, cause in [
        ((run,), "does not state"),
        ((partly,), "improper"),
        ((unstated,), "external"),
        ((run, narrow), "outside"),
        (curved_chain(6, 0, rows=400)[:2], "longer"),
    ]:
        with pytest.raises(ct.InputError, match=cause):
            ct.evidence(*arguments)


@pytest.mark.parametrize("root", ["Planck18TTTEEE", "DES"])
def test_real_chains_without_their_nuisance_columns_are_refused(shared, root):
    run = ct.read(shared / "data/chains/getdist/planck18_desy1" / root)
    with pytest.raises(ct.InputError):
        ct.evidence(run)
    with pytest.raises(ct.InputError, match="do not explain"):
        ct.evidence(run, ct.Prior(run.prior.distributions))
