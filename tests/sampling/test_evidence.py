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


def test_a_prior_is_never_counted_twice_or_lost_in_an_export(tmp_path):
    x, y = np.random.default_rng(0).standard_normal((2, 8000))
    flat = {"x": ct.Uniform(-9, 9), "y": ct.Uniform(-9, 9)}
    shaped = ct.Prior(flat | {"y": ct.TruncatedNormal(0, 1, -9, 9)})
    walkers = ct.read({"x": x, "y": y, "log_prob": -(x**2 + y**2) / 2})
    assert within(ct.evidence(walkers, ct.Prior(flat)).stats().log_z, np.log(2 * np.pi / 18**2))
    with pytest.raises(ct.InputError, match="count twice"):
        ct.evidence(walkers, shaped)

    run = ct.WeightedRun(log_l=-(x**2) / 2, samples={"x": x, "y": y})
    ct.write(run.with_prior(stated=shaped, sampled=shaped.names), tmp_path / "run", format="getdist")
    with pytest.raises(ct.InputError, match="shape of the prior on y"):
        ct.evidence(ct.read(tmp_path / "run"))
    assert within(
        ct.evidence(ct.read(tmp_path / "run"), shaped).stats().log_z, np.log(np.sqrt(2 * np.pi) / 18)
    )


def test_a_chain_that_cobaya_made(tmp_path):
    cobaya = pytest.importorskip("cobaya")
    params = {
        "x": {"prior": {"min": 0, "max": 10}, "ref": 1, "proposal": 1},
        "y": {"prior": {"dist": "norm", "loc": 0, "scale": 1}, "proposal": 1},
        "total": {"derived": "lambda x, y: x + y", "min": 0, "max": 1},  # which Cobaya does not enforce
    }
    sampler = {"mcmc": {"max_samples": 1500, "Rminus1_stop": 0, "seed": 0}}
    likelihood = {"toy": "lambda x, y: -(x**2 + y**2) / 2"}
    cobaya.run({"params": params, "likelihood": likelihood, "sampler": sampler, "output": f"{tmp_path}/run"})
    assert within(ct.evidence(ct.read(tmp_path / "run")).stats().log_z, np.log(np.sqrt(np.pi) / 20))
