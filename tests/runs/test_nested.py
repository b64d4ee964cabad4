import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cosmotension as ct
from cosmotension.runs.info import RunInfo
from cosmotension.runs.insertion import insertion_indexes
from tests.perfect import gaussian_run, gaussian_truth, point_by_point, within


def top_hat(share, size=2000, zero=-np.inf, birth=-np.inf):
    log_l = np.where(np.arange(size) < share * size, 0.0, zero)
    return ct.NestedRun(log_l=log_l, log_l_birth=np.full(size, birth))


RUNS = {
    "ten live points": lambda: gaussian_run(3, 10, nlive=10),
    "fifty": lambda: gaussian_run(6, 20, nlive=50),
    "thirty dimensions": lambda: gaussian_run(30, 70, nlive=30),
    "one dimension": lambda: gaussian_run(1, 2, nlive=200),
    "unfinished": lambda: gaussian_run(4, 20, nlive=100, depth=8),
    "varying count": lambda: ct.merge(
        gaussian_run(2, 8, nlive=40), gaussian_run(2, 8, nlive=200, seed=1, depth=4)
    ),
    "thin edge": lambda: top_hat(0.97, 1000),
}


@pytest.mark.parametrize("name", RUNS)
def test_block_draws_match_point_by_point_draws(name):
    run = RUNS[name]()
    fast = run.draws(4000, np.random.default_rng(0))
    fast = np.array([fast.log_z, fast.d_kl, fast.d])
    slow = np.array(point_by_point(run, 4000, np.random.default_rng(1)))
    error = slow.std(axis=1) + 1e-9
    assert np.all(abs(fast.mean(axis=1) - slow.mean(axis=1)) < 0.08 * error)
    assert fast.std(axis=1)[:2] == pytest.approx(error[:2], rel=0.07)
    if name != "unfinished":  # its d is near zero, with a long tail
        assert fast[2].std() == pytest.approx(error[2], rel=0.07, abs=1e-8)
    assert np.corrcoef(fast[:2])[0, 1] == pytest.approx(np.corrcoef(slow[:2])[0, 1], abs=0.03)


def test_errors_cover_the_closed_form():
    pulls = []
    for seed in range(150):
        stats = gaussian_run(4, 12, nlive=100, seed=seed).stats(draws=200)
        pairs = zip((stats.log_z, stats.d_kl, stats.d), gaussian_truth(4, 12), strict=True)
        pulls.append([(got.value - truth) / got.error for got, truth in pairs])
    assert np.sqrt(np.mean(np.square(pulls), axis=0)) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("zero", "birth"),
    [(-np.inf, -np.inf), (-1e30, -1e30), (-0.99e30, -1e30), (-1e300, np.nan), (-np.inf, -1e30)],
)
def test_zero_likelihood_counts_as_prior_volume(zero, birth):
    stats = top_hat(0.1, zero=zero, birth=birth).stats()
    assert stats.log_z.value == pytest.approx(np.log(0.1), abs=0.01)
    assert stats.log_z.error == pytest.approx(np.sqrt(0.9 / 200), rel=0.1)
    assert stats.d.value == pytest.approx(0, abs=1e-12)
    assert not stats.warnings


def test_replacements_of_zero_likelihood_points_are_not_prior_draws():
    log_l = np.repeat([-0.99e30, 0, 0], [900, 100, 900])
    birth = np.repeat([-1e30, -1e30, -0.99e30], [900, 100, 900])
    assert ct.NestedRun(log_l=log_l, log_l_birth=birth).stats().log_z.value == pytest.approx(-2.303, abs=0.01)


def test_a_plateau_dies_before_it_is_replaced():
    log_l = np.log(np.repeat([1, 10, 10], [700, 300, 700]))
    run = ct.NestedRun(log_l=log_l, log_l_birth=np.repeat([-np.inf, -np.inf, 0], [700, 300, 700]))
    assert run.stats().log_z.value == pytest.approx(np.log(0.7 + 3), abs=0.01)


def test_a_boosted_prior_phase_narrows_the_error():
    plain = gaussian_run(2, 6, nlive=100)
    boosted = ct.merge(plain, gaussian_run(2, 6, nlive=2000, seed=1, depth=1e-9))
    assert boosted.nlive[0] == 2100
    assert within(boosted.stats().log_z, gaussian_truth(2, 6)[0])
    assert boosted.stats().log_z.error < 0.8 * plain.stats().log_z.error


@given(st.floats(-1e7, 1e7), st.integers(0, 100))
def test_order_is_irrelevant_and_a_constant_shifts_only_log_z(shift, seed):
    run = gaussian_run(2, 5, nlive=20, seed=seed, depth=8)
    order = np.random.default_rng(seed).permutation(len(run))
    moved = ct.NestedRun(log_l=run.log_l[order] + shift, log_l_birth=run.log_l_birth[order] + shift)
    before, after = run.stats(draws=50), moved.stats(draws=50)
    assert after.log_z.value - shift == pytest.approx(before.log_z.value, abs=1e-5)
    assert (after.d_kl.value, after.d.value) == pytest.approx((before.d_kl.value, before.d.value), abs=1e-5)


def test_live_counts_stand_in_for_births():
    run = RUNS["varying count"]()
    assert np.array_equal(ct.NestedRun.from_live_counts(log_l=run.log_l, nlive=run.nlive).nlive, run.nlive)
    constant = gaussian_run(2, 5, nlive=30)
    rebuilt = ct.NestedRun.from_live_counts(log_l=constant.log_l[::-1], nlive=30)
    assert rebuilt.stats().log_z == constant.stats().log_z
    assert rebuilt.diagnostics.insertion_p is None


def test_samples_follow_their_points():
    run = ct.NestedRun(log_l=[3, 1, 2], log_l_birth=[1, -np.inf, -np.inf], samples=[30, 10, 20], names=["x"])
    assert run["x"].tolist() == [10, 20, 30]
    with pytest.raises(ct.InputError, match="Did you mean 'x'"):
        run["X"]


@given(st.integers(0, 1000), st.integers(2, 20))
def test_insertion_indexes_match_a_direct_count(seed, nlive):
    run = gaussian_run(2, 4, nlive=nlive, seed=seed, depth=4)
    log_l, birth = run.log_l, run.log_l_birth
    new = [j for j in np.argsort(birth) if birth[j] > -np.inf]
    live = [(birth < birth[j]) & (log_l > birth[j]) for j in new]
    index, count = insertion_indexes(log_l, birth, np.random.default_rng(0))
    assert index.tolist() == [np.sum(log_l[mask] < log_l[j]) for j, mask in zip(new, live, strict=True)]
    assert count.tolist() == [mask.sum() for mask in live]


def test_insertion_p_is_uniform_for_a_fair_sampler():
    from scipy.stats import kstest

    values = [gaussian_run(2, 5, nlive=25, seed=seed).diagnostics.insertion_p for seed in range(200)]
    assert kstest(values, "uniform").pvalue > 0.001


def test_insertion_test_catches_a_sampler_that_misses_the_edge():
    log_l = np.cumsum(0.15 + np.random.default_rng(0).exponential(size=(200, 20)), axis=1)
    birth = np.column_stack([np.full(200, -np.inf), log_l[:, :-1]])
    run = ct.NestedRun(log_l=log_l[birth < 10], log_l_birth=birth[birth < 10])
    assert any("insertion-index" in warning for warning in run.stats().warnings)


def test_unfinished_runs_and_a_disagreeing_log_are_reported():
    assert "unfinished" in RUNS["unfinished"]().stats().warnings[0]
    run = gaussian_run(2, 6)
    log_z = run.stats().log_z
    assert not run.with_info(logged_log_z=log_z).stats().warnings
    assert "logged" in run.with_info(logged_log_z=ct.Estimate(log_z.value + 0.3, 0.1)).stats().warnings[0]


def test_merging_shrinks_the_error_and_refuses_what_does_not_belong():
    runs = [gaussian_run(3, 9, nlive=100, seed=seed) for seed in range(4)]
    merged = ct.merge(*runs).stats()
    assert within(merged.log_z, gaussian_truth(3, 9)[0])
    assert merged.log_z.error == pytest.approx(runs[0].stats().log_z.error / 2, rel=0.15)
    with pytest.raises(ct.InputError, match="itself"):
        ct.merge(runs[0], runs[0])
    priors = [ct.Prior({"x": ct.Uniform(0, high)}) for high in (1, 2)]
    with pytest.raises(ct.InputError, match="different priors"):
        ct.merge(runs[0].with_prior(stated=priors[0]), runs[1].with_prior(stated=priors[1]))
    with pytest.raises(ct.InputError, match="disagree"):
        ct.merge(runs[0], gaussian_run(3, 9, log_l_max=5, seed=9))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d, b: (np.where(d == d[3], np.nan, d), b), r"log_l\[3\] is nan"),
        (lambda d, b: (d, b[1:]), "shape"),
        (lambda d, b: (b, d), "swapped"),
        (lambda d, b: (d[300:], b[300:]), "start of the run is missing"),
        (lambda d, b: (np.full_like(d, -np.inf), b), "zero likelihood"),
        (lambda d, b: ([], []), "at least two"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    run = gaussian_run(2, 6, nlive=50)
    log_l, birth = change(run.log_l, run.log_l_birth)
    with pytest.raises(ct.InputError, match=message):
        ct.NestedRun(log_l=log_l, log_l_birth=birth, info=RunInfo())


@pytest.mark.parametrize("options", [{"draws": 1}, {"draws": 10**9}, {"draws": 10.5}, {"seed": -1}])
def test_bad_draws_are_refused(options):
    with pytest.raises(ct.InputError, match="whole number"):
        top_hat(0.5).stats(**options)
