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


def test_priors_with_nothing_in_common_are_reported():
    result = compared(triple((-10, 1), (1, 10), (-10, 10)))
    assert result.log_r is None and "do not share a prior" in result.warnings[0]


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
