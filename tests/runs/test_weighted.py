"""Errors, burn-in and convergence of Markov chains, on Gaussians whose statistics are known."""

import numpy as np
import pytest
from scipy import stats

import cosmotension as ct
from cosmotension.runs.burn_in import burn_in_length, without_burn_in
from tests.formats.writers import autoregressive
from tests.perfect import gaussian_run, within


def metropolis(runs, chains, steps, dim, rng):
    """Random-walk chains on a unit Gaussian, started in it: positions (runs, chains, steps, dim)."""
    x, path = rng.standard_normal((runs, chains, dim)), np.empty((runs, chains, steps, dim))
    for step in range(steps):
        proposal = x + 2.4 / dim**0.5 * rng.standard_normal(x.shape)
        accept = np.einsum("rcd,rcd->rc", proposal + x, proposal - x) < 2 * rng.standard_exponential(
            x.shape[:2]
        )
        path[:, :, step] = x = np.where(accept[..., None], proposal, x)
    return path


def with_multiplicities(log_l):
    """Chains (chains, steps) as samplers store them: one row for each stay."""
    first = np.flatnonzero(np.diff(log_l.ravel(), prepend=np.inf))
    weights = np.diff(first, append=log_l.size)
    return ct.WeightedRun(log_l=log_l.ravel()[first], weights=weights, chain=first // log_l.shape[1])


def test_consistent_triples_give_uniform_p_and_honest_errors():
    """Two measurements of three parameters, under a wide flat prior: d = 3 and log S = (3 − χ²)/2."""
    rng, dim, triples = np.random.default_rng(0), 3, 200
    chi2 = rng.chisquare(dim, triples)
    peaks = np.array([0 * chi2, 0 * chi2, -chi2 / 2])[..., None, None]
    a, b, ab = peaks - [(metropolis(triples, 4, 3000, dim, rng) ** 2).sum(axis=-1) / 2 for _ in range(3)]
    results = [
        ct.compare(with_multiplicities(x), with_multiplicities(y), joint=with_multiplicities(z))
        for x, y, z in zip(a, b, ab, strict=True)
    ]
    assert stats.kstest([each.p.value for each in results], "uniform").pvalue > 0.01
    for name, truth in [("log_s", (dim - chi2) / 2), ("d", dim)]:
        values, errors = np.transpose([(getattr(r, name).value, getattr(r, name).error) for r in results])
        pulls = abs(values - truth) / errors
        for sigmas, rate in [(1, 0.6827), (2, 0.9545)]:
            assert stats.binomtest(int(np.sum(pulls < sigmas)), triples, rate).pvalue > 0.01, name


@pytest.mark.parametrize(("chains", "steps"), [(1, 200_000), (4, 20_000), (100, 1000)])
def test_errors_match_the_closed_form(chains, steps):
    """x² has the autocorrelation ρ^(2 lag), and so the time (1 + ρ²)/(1 − ρ²)."""
    x = autoregressive((chains, steps), 0.9, np.random.default_rng(0))
    run = ct.WeightedRun(log_l=-(x.T.ravel() ** 2) / 2, chain=np.tile(np.arange(chains), steps))
    time = (1 + 0.81) / (1 - 0.81)
    assert run.stats().mean_log_l.error == pytest.approx(np.sqrt(0.5 * time / x.size), rel=0.1)
    assert run.diagnostics.effective_samples == pytest.approx(x.size / time, rel=0.2)
    assert not run.stats().warnings


def test_unweighted_points_are_a_chain_unless_said_to_be_independent():
    log_l = -(autoregressive(20_000, 0.95, np.random.default_rng(0)) ** 2) / 2
    plain = ct.WeightedRun(log_l=log_l, independent=True).stats().mean_log_l.error
    assert plain == pytest.approx(log_l.std() / len(log_l) ** 0.5)
    assert ct.WeightedRun(log_l=log_l).stats().mean_log_l.error > 3 * plain


def test_chains_that_disagree_widen_the_error_and_are_reported():
    offsets = np.array([0, 0, 1, -1])
    log_l = offsets[:, None] - np.random.default_rng(0).chisquare(4, (4, 2000)) / 2
    result = ct.WeightedRun(log_l=log_l.ravel(), chain=np.repeat(range(4), 2000)).stats()
    assert 1 <= result.mean_log_l.error / stats.sem(offsets) < 1.6
    assert "not converged" in result.warnings[0]


def test_tiny_and_flat_runs_have_finite_errors():
    for log_l in ([0, -1], [0, 0, 0], [0, -1, 0]):
        for chain in (None, range(len(log_l))):
            result = ct.WeightedRun(log_l=log_l, chain=chain).stats()
            assert np.isfinite([result.d.error, result.mean_log_l.error]).all() and result.warnings


def test_an_evidence_that_cannot_belong_is_reported():
    run = gaussian_run(2, 8).posterior.with_info(logged_log_z=ct.Estimate(5, 0.1))
    assert "cannot be negative" in run.stats().warnings[0]


def test_kinds_of_run_mix_in_one_comparison():
    markov = ct.WeightedRun(
        log_l=-(autoregressive((3, 20_000), 0.7, np.random.default_rng(0)) ** 2).sum(0) / 2
    )
    result = ct.compare(gaussian_run(3, 12), markov, joint=gaussian_run(3, 13, log_l_max=-4, seed=1))
    assert within(result.log_s, 1.5 - 4) and within(result.d, 3) and result.log_r is None


@pytest.mark.parametrize("dim", [1, 6, 30])
def test_settled_chains_keep_almost_every_row(dim):
    traces = -(autoregressive((dim, 100, 2000), 0.9, np.random.default_rng(0)) ** 2).sum(axis=0) / 2
    assert np.mean([burn_in_length(trace) for trace in traces]) < 5


@pytest.mark.parametrize("start", [30, 5, 0])  # far out, near, and at the best fit
def test_burn_in_leaves_no_bias(start):
    x = autoregressive((30, 40, 3000), 0.98, np.random.default_rng(0))
    x += (start - x[..., :1]) * 0.98 ** np.arange(3000)
    log_l = -(x**2).sum(axis=0).ravel() / 2
    run = without_burn_in(ct.WeightedRun(log_l=log_l, chain=np.arange(log_l.size) // 3000), None)
    result = run.stats()
    assert within(result.mean_log_l, -15, 3) and within(result.d, 30, 3)
    assert 0.75 * log_l.size < len(run) == round(log_l.size * (1 - run.info.settings["burn_in"]))


def test_a_chain_that_never_arrives_is_left_out_and_reported():
    log_l = np.append(-np.random.default_rng(0).chisquare(4, 3000) / 2, np.linspace(-900, -200, 100))
    run = without_burn_in(ct.WeightedRun(log_l=log_l, chain=np.arange(3100) // 1000), None)
    assert len(run.chains) == 3 and run.info.warnings[0].code == "chains-stranded"


def test_burn_in_is_cut_from_a_run_and_from_our_own_file(tmp_path):
    x = autoregressive((2, 1000), 0.5, np.random.default_rng(0)).ravel()
    run = ct.WeightedRun(log_l=-(x**2) / 2, samples={"x": x}, chain=np.arange(2000) // 1000)
    ct.write(run, tmp_path / "run.h5")
    assert len(ct.read(run)) == len(ct.read(tmp_path / "run.h5")) == 2000
    for source in (run, tmp_path / "run.h5"):
        np.testing.assert_array_equal(ct.read(source, burn_in=0.3)["x"], np.append(x[300:1000], x[1300:]))
    with pytest.raises(ct.InputError, match="reweighted"):
        ct.read(ct.reweight(run, add=lambda p: -0.1 * p["x"] ** 2), burn_in=0.3)
