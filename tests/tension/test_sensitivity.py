import pickle

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.tension import Gaussian, gaussian_tension
from tests.perfect import within
from tests.tension.problems import Peak, agree, all_runs, compared, true_ratios

BOX = {"x": (-60, 60), "y": (-40, 50), "n": (-8, 8)}
NARROW = {"x": (-5, 8), "y": (-5, 5)}
PEAKS = [Peak(x=(0, 1), y=(0, 1), n=(0, 1)), Peak(x=(3.5, 1), y=(1, 0.7)), Peak(x=(1, 0.8), y=(0, 1))]


@pytest.fixture(scope="module")
def runs():
    return all_runs(PEAKS[:2], BOX)


def sampled(peaks, box, seed):
    prior = ct.Prior({name: ct.Uniform(*box[name]) for name in "xy"})
    own = [ct.Prior({"n": ct.Uniform(*box["n"])}) if "n" in peak.gaussians else None for peak in peaks]
    data = [ct.Dataset(peak, prior=nuisance) for peak, nuisance in zip(peaks, own, strict=True)]
    return [ct.sample(each, prior, nlive=200, seed=seed + i) for i, each in enumerate([*data, data])]


@pytest.mark.parametrize("datasets", [2, 3])
def test_narrowed_log_r_matches_the_closed_form_and_fresh_runs(datasets):
    peaks = PEAKS[:datasets]
    wide = compared(sampled(peaks, BOX, 0), bounds=NARROW)
    narrowed, fresh = wide.sensitivity.stated, compared(sampled(peaks, BOX | NARROW, 10))
    likelihoods = [
        Gaussian([p.gaussians[n][0] for n in "xy"], np.diag([p.gaussians[n][1] ** 2 for n in "xy"]))
        for p in peaks
    ]
    exact = gaussian_tension(*likelihoods, prior_volume=13 * 10)
    assert narrowed.log_r.error < 0.05
    assert within(narrowed.log_r, exact.log_r) and within(narrowed.log_i, exact.log_i)
    assert agree(narrowed.log_r, fresh.log_r) and agree(narrowed.log_s, fresh.log_s)
    assert narrowed.log_s.value == pytest.approx(wide.log_s.value, abs=0.01)
    assert narrowed.log_volume == pytest.approx(np.log(13 * 10 / 120 / 90))


@pytest.mark.parametrize("limits", [(-4.5, 4.5), (0, 2)])
def test_narrowing_a_nuisance_prior_changes_neither_log_r_nor_log_s(runs, limits):
    result = compared(runs, bounds={"n": limits})
    narrowed = result.sensitivity.stated
    tolerance = 0.005 if limits[0] < 0 else 0.15  # a cut through the posterior adds sampling noise
    assert narrowed.log_r.value == pytest.approx(result.log_r.value, abs=tolerance)
    assert narrowed.log_s.value == pytest.approx(result.log_s.value, abs=tolerance)


def test_r_is_above_one_under_a_wide_prior_and_below_it_under_a_narrow_one(runs):
    result = compared(runs)
    curve, narrowest = result.sensitivity.curve, result.sensitivity.narrowest
    assert result.log_r.value > 2 * result.log_r.error
    assert narrowest.log_r.value < -2 * narrowest.log_r.error
    assert "A narrower prior puts R below 1" in result.sensitivity.summary
    assert curve[0].log_r == result.log_r and curve[-1] == narrowest
    assert np.all(np.diff([each.log_r.value for each in curve]) < 0)
    assert np.ptp([each.log_s.value for each in curve]) < 0.05
    assert narrowest.posterior_kept > 0.997 and set(narrowest.bounds) == {"x", "y"}
    assert within(narrowest.log_r, true_ratios(PEAKS[:2], BOX | narrowest.bounds)[0])


def test_r_stays_above_one_for_datasets_that_agree():
    peaks = [Peak(x=(0, 1), y=(0, 1)), Peak(x=(0.5, 1), y=(0, 1))]
    assert "R stays above 1" in compared(all_runs(peaks, BOX)).sensitivity.summary


def test_errors_under_bounds_that_cut_the_posteriors_cover_the_truth():
    peaks, bounds = [Peak(x=(0, 1)), Peak(x=(2.5, 1))], {"x": (0.6, 2.5)}
    truth, pulls = true_ratios(peaks, BOX | bounds), []
    for seed in range(60):
        stated = compared(all_runs(peaks, BOX, seed, nlive=200), bounds=bounds, draws=50).sensitivity.stated
        found = stated.log_r, stated.log_s, stated.d
        pulls.append([(each.value - true) / each.error for each, true in zip(found, truth, strict=True)])
    assert np.all(np.abs(np.mean(pulls, axis=0)) < 0.5)
    assert np.all(np.abs(np.std(pulls, axis=0) - 1) < 0.3)


@pytest.mark.parametrize("stored", [False, True])
def test_a_cut_prior_is_renormalised(stored):
    runs = all_runs(PEAKS[:2], BOX, where=lambda p: p["x"] > -10, nlive=1000)
    if stored:  # a file keeps the share that the cut left, but not its code
        runs = [run.with_prior(stated=ct.Prior(run.info.prior.distributions)) for run in runs]
    result = compared(runs, bounds={"x": (-30, 10)})
    stated, narrowest = result.sensitivity.stated, result.sensitivity.narrowest
    assert stated.log_volume == pytest.approx(np.log(20 / 70), abs=0.1 if stored else 0.02)
    assert within(stated.log_r, true_ratios(PEAKS[:2], BOX | {"x": (-10, 10)})[0])
    assert within(narrowest.log_r, true_ratios(PEAKS[:2], BOX | narrowest.bounds)[0])


def test_a_gaussian_prior_is_narrowed_by_its_mass():
    prior = ct.Prior({"x": ct.Normal(0, 10)})
    data = [ct.Dataset(Peak(x=(0, 1))), ct.Dataset(Peak(x=(2, 1)))]
    runs = [ct.sample(each, prior, nlive=200, seed=i) for i, each in enumerate([*data, data])]
    result = compared(runs, bounds={"x": (-10, 10)})
    change = result.sensitivity.stated.log_r.value - result.log_r.value
    assert change == pytest.approx(np.log(0.682689), abs=1e-4)


def test_the_narrowest_prior_limits_derived_parameters_too():
    prior = ct.Prior(
        {"x": ct.Uniform(-1, 1), "y": ct.Uniform(-1, 1)}, derived={"s": lambda p: p["x"] - p["y"]}
    )
    data = [ct.Dataset(Peak(s=(0, 0.02))), ct.Dataset(Peak(s=(0.08, 0.02)))]
    runs = [ct.sample(each, prior, nlive=200, seed=i) for i, each in enumerate([*data, data])]
    narrowest = compared(runs).sensitivity.narrowest
    exact = gaussian_tension(
        Gaussian(0, 0.02**2), Gaussian(0.08, 0.02**2), prior_volume=np.ptp(narrowest.bounds["s"])
    )
    assert narrowest.log_r.value == pytest.approx(exact.log_r, abs=0.15)


def test_bounds_state_a_prior_that_the_runs_do_not(runs):
    bare = all_runs(PEAKS[:2], BOX, stated=False)
    assert "--bounds" in compared(bare).no_sensitivity_reason
    stated = compared(bare, bounds=BOX).sensitivity
    assert "taken as uniform" in stated.summary
    assert stated.narrowest.log_r.value == pytest.approx(compared(runs).sensitivity.narrowest.log_r.value)
    # Bounds that the first live points do not fill are not the prior.
    assert compared(bare, bounds={"x": (-100, 100)}).sensitivity.curve == ()
    narrowed = compared(bare, bounds=NARROW).sensitivity.stated
    assert within(narrowed.log_r, true_ratios(PEAKS[:2], BOX | NARROW)[0])


def test_without_evidences_bounds_give_log_s_alone(runs):
    chains = [run.posterior for run in runs]
    assert compared(chains).sensitivity is None
    stated = compared(chains, bounds={"x": (0, 4)}).sensitivity.stated
    assert stated.log_r is None and within(stated.log_s, true_ratios(PEAKS[:2], BOX | {"x": (0, 4)})[1])


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"x": (1.7, 1.71)}, "too few samples"),
        ({"x": (100, 200)}, "too few samples"),
        ({"X": (0, 1)}, "Did you mean 'x'"),
        ({"x": (1, 0)}, "lower must come first"),
        ({"x": (0, np.nan)}, "lower must come first"),
        ({"x": 3}, "names and limits"),
    ],
)
def test_bad_bounds_are_refused(runs, bounds, message):
    with pytest.raises(ct.InputError, match=message):
        compared(runs, bounds=bounds)


def test_the_curve_is_computed_only_when_asked_for(runs):
    result = compared(runs)
    assert "outcome" not in vars(result.search)
    assert pickle.loads(pickle.dumps(result)).sensitivity == result.sensitivity
