import numpy as np
import pytest

import cosmotension as ct
from tests.perfect import within
from tests.tension.problems import Peak, compared, true_ratios

A, B = Peak(x=(0, 1)), Peak(x=(2, 1))


def triple(*limits):
    return [
        peak.run({"x": each}, i) for i, (peak, each) in enumerate(zip([A, B, A * B], limits, strict=True))
    ]


@pytest.mark.parametrize("wider", range(3))
def test_a_wider_prior_is_brought_to_the_common_one(wider):
    result = compared(triple(*[(-10, 200) if i == wider else (-10, 10) for i in range(3)]))
    assert within(result.log_r, true_ratios([A, B], {"x": (-10, 10)})[0]) and result.log_r.error < 0.2
    assert "common prior (x uniform (-10, 10)), which moves log Z by +2.35" in result.warnings[0]
    narrowest = result.sensitivity.narrowest
    assert within(narrowest.log_r, true_ratios([A, B], narrowest.bounds)[0])


def test_log_r_is_withheld_where_the_common_prior_cuts_a_posterior():
    result = compared(triple((-10, 2.5), (-10, 10), (-10, 10)))
    assert result.log_r is None and result.log_i is None and result.sensitivity is None
    assert "withheld" in result.warnings[0]
    assert within(result.log_s, true_ratios([A, B], {"x": (-10, 2.5)})[1])


def test_priors_with_nothing_in_common_are_refused():
    with pytest.raises(ct.InputError, match="the prior on x"):
        compared(triple((-10, 1), (1, 10), (-10, 10)))


def test_priors_of_different_shapes_take_the_joint_runs():
    runs = triple(*[(-100, 100)] * 3)
    runs[0] = ct.sample([ct.Dataset(A)], ct.Prior({"x": ct.Normal(0, 15)}), nlive=200)
    assert within(compared(runs).log_r, true_ratios([A, B], {"x": (-100, 100)})[0])


def test_a_parameter_sampled_in_one_run_and_derived_in_another_is_no_shared_prior():
    runs = triple(*[(-10, 10)] * 3)
    cubed = ct.Prior({"u": ct.Uniform(-2, 2)}, derived={"x": lambda p: p["u"] ** 3})
    runs[1] = ct.sample([ct.Dataset(B)], cubed, nlive=100, refine=False)
    result = compared(runs)
    assert result.log_r is None and "derived in B" in result.warnings[0]


def test_the_real_cosmosis_triple_reports_and_corrects_its_prior_on_omega_m(shared):
    folder = shared / "data/chains/cosmosis/polychord"
    runs = [ct.read(folder / f"flcdm_{name}.txt") for name in ("SN", "planck", "SN+planck")]
    result = compared(runs)
    assert "omega_m" in result.warnings[0] and "uniform (0.1, 0.8)" in result.warnings[0]
    # The two runs with the wider prior each gain log(8/7), which cancels.
    assert result.warnings[0].count(f"+{np.log(8 / 7):.2f}") == 2
    assert result.log_r.value == pytest.approx(1.5035, abs=0.05)


def with_a_cut(where, own=None, low=-90):
    """Our sampler's runs, where only the first dataset brings a cut."""
    data = [ct.Dataset(A, prior=ct.Prior(own or {}, where=where)), ct.Dataset(B)]
    prior = ct.Prior({"x": ct.Uniform(low, 10)})
    return [ct.sample(each, prior, nlive=200, seed=i) for i, each in enumerate([*data, data])]


def stored(runs):
    return [run.with_prior(stated=ct.Prior(run.info.prior.distributions)) for run in runs]


def test_one_datasets_cut_on_a_shared_parameter_is_put_on_every_run():
    runs = with_a_cut(lambda p: p["x"] > -10)
    result = compared(runs)
    assert within(result.log_r, true_ratios([A, B], {"x": (-10, 10)})[0]) and result.log_r.error < 0.05
    assert "missing from" in result.warnings[0] and not any("off by" in each for each in result.warnings)
    narrowest = result.sensitivity.narrowest
    assert within(narrowest.log_r, true_ratios([A, B], narrowest.bounds)[0])
    assert compared(stored(runs)).log_r is None


def test_log_r_is_withheld_where_one_datasets_cut_runs_through_anothers_posterior():
    result = compared(with_a_cut(lambda p: p["x"] < 2))
    assert result.log_r is None and within(result.log_s, true_ratios([A, B], {"x": (-90, 2)})[1])


def test_a_cut_on_a_nuisance_parameter_leaves_log_r_alone():
    runs = with_a_cut(lambda p: p["n"] > 0, {"n": ct.Uniform(-1, 1)})
    for result in compared(runs), compared(stored(runs)):
        assert within(result.log_r, true_ratios([A, B], {"x": (-90, 10)})[0])


def test_reweighting_takes_an_added_datasets_cut():
    added = ct.Dataset(B, prior=ct.Prior({}, where=lambda p: p["y"] > 2, derived={"y": lambda p: 2 * p["x"]}))
    stats = ct.reweight(A.run({"x": (-10, 10)}, 0, nlive=2000), add=added).stats()
    log_z, mean_log_l, _ = (A * B).truth({"x": (1, 10)})
    assert within(stats.log_z, log_z) and within(stats.mean_log_l, mean_log_l)


def test_a_slight_cut_in_a_stored_run_counts_in_narrow_bounds():
    cut = {"where": lambda p: p["x"] > -1, "nlive": 2000}
    runs = stored([peak.run({"x": (-4, 400)}, i, **cut) for i, peak in enumerate([A, B, A * B])])
    narrowed = compared(runs, bounds={"x": (-4, 5)}).sensitivity.stated
    assert narrowed.log_volume == pytest.approx(np.log(6 / 401), abs=0.2)
