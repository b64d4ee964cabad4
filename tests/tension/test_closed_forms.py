import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cosmotension as ct
from cosmotension.tension import Gaussian, gaussian_tension, posterior_average_log_r, top_hat_tension
from tests.perfect import within
from tests.tension.problems import Peak, true_ratios


def random_gaussian(d, rng):
    root = rng.normal(size=(d, d + 2))
    return Gaussian(rng.normal(size=d), root @ root.T, rng.normal())


@given(st.integers(1, 6), st.integers(0, 1000))
def test_gaussians_follow_the_papers_equations(d, seed):
    rng = np.random.default_rng(seed)
    a, b, theta = random_gaussian(d, rng), random_gaussian(d, rng), rng.normal(size=(7, d))
    assert (a * b).log_likelihood(theta) == pytest.approx(a.log_likelihood(theta) + b.log_likelihood(theta))
    assert a.log_posterior(theta) == pytest.approx(
        stats.multivariate_normal(a.mean, a.covariance).logpdf(theta)
    )
    total, difference = a.covariance + b.covariance, a.mean - b.mean
    chi2 = difference @ np.linalg.solve(total, difference)
    volume = np.log(1e9) - np.linalg.slogdet(2 * np.pi * total)[1] / 2
    exact = gaussian_tension(a, b, prior_volume=1e9)
    assert (exact.log_r, exact.log_i) == pytest.approx((volume - chi2 / 2, volume - d / 2))  # Eqs. 24, 25
    assert (exact.log_s, exact.p) == pytest.approx((d / 2 - chi2 / 2, stats.chi2(d).sf(chi2)))  # Eqs. 26, 27


def test_top_hats_match_sampled_runs():
    prior = ct.Prior({"x": ct.Uniform(0, 1)})
    hats = [(0.2, 0.4), (0.3, 0.7), (0.3, 0.4)]
    a, b, ab = (
        ct.sample(
            lambda x, lo=lo, hi=hi: np.where((x[:, 0] > lo) & (x[:, 0] < hi), 0, -np.inf), prior, seed=i
        )
        for i, (lo, hi) in enumerate(hats)
    )
    result, exact = ct.compare(a, b, joint=ab), top_hat_tension(0.2, 0.4, overlap=0.1, prior_volume=1)
    assert within(result.log_r, exact.log_r) and within(result.log_s, exact.log_s)
    assert within(result.sensitivity.narrowest.log_r, np.log(0.1 * 0.5 / 0.2 / 0.4))
    assert top_hat_tension(0.2, 0.4, overlap=0, prior_volume=1).p == 0


def test_eq_7_gives_log_r_from_two_posteriors():
    peaks = [Peak(x=(0, 1), y=(0, 30), n=(0, 1)), Peak(x=(2, 0.7), y=(9, 0.3))]
    box = {"x": (-20, 20), "y": (-10, 10), "n": (-5, 5)}
    a, b = (peak.run(box, i, nlive=2000).posterior for i, peak in enumerate(peaks))
    log_r = posterior_average_log_r(a, b)
    assert within(log_r, true_ratios(peaks, box)[0]) and log_r.error < 0.15
    with pytest.raises(ct.InputError, match="do not state"):
        posterior_average_log_r(a.with_prior(stated=None), b)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Gaussian([0, 0], [[1, 2], [2, 1]]),
        lambda: Gaussian([0, 0], [[1, 0.5], [0, 1]]),
        lambda: Gaussian([0, 0], 1),
        lambda: Gaussian(0, 1) * Gaussian([0, 0], np.eye(2)),
        lambda: gaussian_tension(Gaussian(0, 1), Gaussian(1, 1), prior_volume=0),
        lambda: top_hat_tension(1, 2, overlap=1.5, prior_volume=10),
        lambda: top_hat_tension(1, 2, overlap=0.5, prior_volume=2),
    ],
)
def test_impossible_inputs_are_refused(call):
    with pytest.raises(ct.InputError):
        call()
