import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import cosmotension as ct
from cosmotension.tension.statistics import log_chi2_tail, log_tension_probability, sigma_of, statistics_of
from cosmotension.tension.verdict import verdict_notes
from tests.perfect import gaussian_run, within

MEAN_A, MEAN_B = np.array([0.0, 0.0, 0.0]), np.array([0.9, -0.5, 0.3])
COV_A = 0.04 * np.array([[1, 0.6, 0], [0.6, 2, 0.3], [0, 0.3, 1]])
COV_B = 0.04 * np.array([[2, -0.4, 0], [-0.4, 1, 0], [0, 0, 0.5]])
LOG_VOLUME = 3 * np.log(10)


def gaussian_pair_truth():
    """Eqs. 24 to 26."""
    chi2 = (MEAN_A - MEAN_B) @ np.linalg.solve(COV_A + COV_B, MEAN_A - MEAN_B)
    log_i = -3 / 2 - np.linalg.slogdet(2 * np.pi * (COV_A + COV_B))[1] / 2 + LOG_VOLUME
    return {
        "log_r": log_i + (3 - chi2) / 2,
        "log_i": log_i,
        "log_s": (3 - chi2) / 2,
        "d": 3,
        "p": stats.chi2(3).sf(chi2),
    }


def perfect_triple(chi2, dim=3, nlive=2000):
    """Two unit Gaussians whose difference has this χ², and their product (Eqs. 20, 21)."""
    a, b = (gaussian_run(dim, 4 * dim, nlive=nlive, seed=seed) for seed in (1, 2))
    return a, b, gaussian_run(dim, 4 * dim + dim / 2 * np.log(2), log_l_max=-chi2 / 2, nlive=nlive, seed=3)


def judged(log_s, d, error=0.01):
    noise = np.random.default_rng(0).normal(size=(2, 1000))
    noise -= noise.mean(axis=1, keepdims=True)
    return statistics_of(log_s + error * noise[0], d + error * noise[1])


def codes(result):
    return [note.code for note in verdict_notes(result.p, result.log_s, result.d)]


def test_gaussian_example_from_a_perfect_sampler():
    truth = gaussian_pair_truth()
    joint = np.linalg.inv(np.linalg.inv(COV_A) + np.linalg.inv(COV_B))
    a, b, ab = (
        gaussian_run(3, LOG_VOLUME - np.linalg.slogdet(cov)[1] / 2, log_l_max=peak, nlive=3000, seed=seed)
        for seed, (cov, peak) in enumerate([(COV_A, 0), (COV_B, 0), (joint, truth["log_s"] - 3 / 2)])
    )
    result = ct.compare(a, b, joint=ab)
    assert all(within(getattr(result, key), value) for key, value in truth.items())
    assert result.log_s.error < result.log_r.error / 2
    assert result.verdict == "moderate tension"


def sampled_triple(log_l_a, log_l_b, prior):
    likelihoods = log_l_a, log_l_b, lambda x: log_l_a(x) + log_l_b(x)
    a, b, ab = (ct.sample(each, prior, nlive=400, seed=seed) for seed, each in enumerate(likelihoods))
    return ct.compare(a, b, joint=ab)


def test_gaussian_example_from_our_sampler():
    prior = ct.Prior(dict.fromkeys("xyz", ct.Uniform(-5, 5)))
    a, b = stats.multivariate_normal(MEAN_A, COV_A), stats.multivariate_normal(MEAN_B, COV_B)
    result = sampled_triple(lambda x: np.atleast_1d(a.logpdf(x)), lambda x: np.atleast_1d(b.logpdf(x)), prior)
    assert all(within(getattr(result, key), value) for key, value in gaussian_pair_truth().items())
    assert result.log_r.error < 0.02


def top_hat(low, high):
    return lambda x: np.where((x[:, 0] > low) & (x[:, 0] < high) & (x[:, 1] < 0.5), 0.0, -np.inf)


@pytest.mark.parametrize("sampler", ["perfect", "ours"])
def test_top_hat_example(sampler):
    """Eqs. 12 and 15."""
    if sampler == "ours":
        result = sampled_triple(
            top_hat(0.1, 0.5), top_hat(0.3, 0.6), ct.Prior(dict.fromkeys("xy", ct.Uniform(0, 1)))
        )
    else:
        rng = np.random.default_rng(0)
        a, b, ab = (
            ct.NestedRun(log_l=top_hat(*limits)(rng.random((20000, 2))), log_l_birth=np.full(20000, -np.inf))
            for limits in [(0.1, 0.5), (0.3, 0.6), (0.3, 0.5)]
        )
        result = ct.compare(a, b, joint=ab)
    assert within(result.log_r, np.log(0.1 / (0.2 * 0.15))) and result.log_r.error < 0.05
    assert result.log_i.value == pytest.approx(result.log_r.value)
    assert result.log_s.value == pytest.approx(0, abs=1e-9)
    assert result.verdict == "consistent"


def test_two_weak_datasets_are_neither_refused_nor_called_concordant():
    def weak(x):
        return -0.5 * ((x[:, 0] - 4) / 2) ** 2

    result = sampled_triple(weak, weak, ct.Prior({"x": ct.Normal(0, 1)}))
    assert within(result.log_s, 0.8156) and within(result.d, -0.3486)
    assert result.verdict == "consistent"
    by_the_paper = ct.compare(*result.runs, joint=result.joint, calibrate=False)
    assert [note.code for note in by_the_paper.warnings] == ["not-calibrated"] and not result.warnings


def test_three_datasets_share_twice_the_dimensions():
    separate = [gaussian_run(2, 8, nlive=2000, seed=seed) for seed in range(3)]
    joint = gaussian_run(2, 8 + np.log(3), log_l_max=-5, nlive=2000, seed=3)
    result = ct.compare(*separate, joint=joint)
    assert within(result.d, 4) and within(result.log_s, 2 - 5) and within(result.p, stats.chi2(4).sf(10))


@given(st.floats(0, 1e5), st.floats(1, 200))
def test_the_chi_squared_tail_matches_arbitrary_precision(chi2, dof):
    expected = mpmath.log(mpmath.gammainc(dof / 2, chi2 / 2, regularized=True))
    assert log_chi2_tail(chi2, dof) == pytest.approx(float(expected), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("log_s", [0.3, -6.51, -800, -1e6])
def test_in_one_dimension_sigma_is_the_shift(log_s):
    assert sigma_of(log_tension_probability(log_s, 1)) == pytest.approx(np.sqrt(1 - 2 * log_s))


@pytest.mark.parametrize(
    ("p", "verdict"),
    [
        (0.002, "strong tension"),
        (0.004, "moderate tension"),
        (0.07, "consistent"),
        (0.9995, "suspicious concordance"),
    ],
)
def test_verdicts(p, verdict):
    result = judged((6 - stats.chi2(6).isf(p)) / 2, 6)
    assert (result.verdict, codes(result)) == (verdict, [])
    assert result.p.value == pytest.approx(p)


def test_concordance_must_hold_across_the_error():
    assert judged((6 - stats.chi2(6).isf(0.998)) / 2, 6, error=0.2).verdict == "consistent"


def test_small_d_is_reported_as_measured_and_floored_in_p():
    result = judged(-2, 0.2, error=0.1)
    assert result.d.value == pytest.approx(0.2)
    assert result.sigma.value == pytest.approx(5**0.5) and np.isfinite(result.sigma.error)
    assert codes(result) == ["small-d"]
    assert codes(judged(-6, 0.9, error=0.1)) == []


def test_an_error_that_spans_a_threshold_is_said():
    assert codes(judged(-2, 2, error=0.2)) == ["near-threshold"]


def test_a_huge_tension_is_a_result_not_a_refusal():
    a, b, ab = perfect_triple(1600, nlive=200)
    result = ct.compare(a, b, joint=ab)
    assert result.verdict == "strong tension" and 39 < result.sigma.value < 41


def test_a_misplaced_joint_run_is_refused_with_the_order_that_fits():
    a, b, ab = (
        ct.NestedRun(log_l=run.log_l + shift, log_l_birth=run.log_l_birth + shift).with_info(label=label)
        for run, shift, label in zip(
            perfect_triple(2, nlive=100), (-300, -200, -500), ("a", "b", "ab"), strict=True
        )
    )
    assert ct.compare(a, b, joint=ab).verdict == "consistent"
    with pytest.raises(ct.InputError, match="b a --joint ab"):
        ct.compare(ab, b, joint=a)


def test_sampled_parameters_show_a_misplaced_joint_run():
    names = ("x", "m"), ("x", "n"), ("x", "m", "n")
    a, b, ab = (
        run.with_prior(sampled=each) for run, each in zip(perfect_triple(2, nlive=100), names, strict=True)
    )
    with pytest.raises(ct.InputError, match="do not belong"):
        ct.compare(a, ab, joint=b)
    assert ct.compare(ab, joint=a).method == "joint"  # correlated data: one run with duplicated parameters


@pytest.mark.parametrize("amplitude", ["0.15", "0.2"])
@pytest.mark.parametrize("order", [(0, 2, 1), (2, 1, 0)])
def test_real_chains_in_the_wrong_order_are_refused(shared, amplitude, order):
    names = "exp1", f"exp2_{amplitude}", f"joint_{amplitude}"
    a, b, joint = (ct.read(shared / "data/chains/polychord/21cm" / names[i] / "test") for i in order)
    with pytest.raises(ct.InputError, match=f"--joint .*joint_{amplitude}"):
        ct.compare(a, b, joint=joint)


def test_a_run_given_twice_is_refused():
    a, _, ab = perfect_triple(2, nlive=100)
    with pytest.raises(ct.InputError, match="same run"):
        ct.compare(a, a, joint=ab)


def test_runs_that_kept_different_shares_of_the_prior_are_reported():
    shares = (ct.Estimate(share, 0.01) for share in (0.5, 0.5, 0.9))
    a, b, ab = (run.with_prior(allowed_fraction=next(shares)) for run in perfect_triple(2, nlive=100))
    assert any("kept 50.0%" in warning for warning in ct.compare(a, b, joint=ab).warnings)


def test_tails_match_scipy_wherever_it_reaches():
    rng = np.random.default_rng(0)
    dof = 10 ** rng.uniform(0, 5, 3000)
    chi2 = stats.chi2.isf(np.append(rng.random(2000), 10 ** rng.uniform(-250, 0, 1000)), dof)
    assert log_chi2_tail(chi2, dof) == pytest.approx(stats.chi2.logsf(chi2, dof), rel=1e-9, abs=1e-10)
    log_p = -np.geomspace(1e-9, 1e12, 500)
    assert sigma_of(log_p) == pytest.approx(-special.ndtri_exp(log_p - np.log(2)), rel=1e-9, abs=1e-12)
