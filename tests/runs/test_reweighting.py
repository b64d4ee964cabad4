import numpy as np
import pytest
from scipy import stats

import cosmotension as ct
from cosmotension.core.notes import Note
from cosmotension.runs.info import RunInfo
from tests.perfect import within
from tests.tension.problems import Peak, agree

BOX = {"x": (-20, 20), "y": (-10, 30)}
PEAK = Peak(x=(0, 1), y=(1, 2))


@pytest.fixture(scope="module", params=["nested", "refined"])
def run(request):
    plain = PEAK.run(BOX, 0, nlive=1000)
    return plain if request.param == "nested" else ct.sample([ct.Dataset(PEAK)], plain.info.prior, nlive=200)


def assert_matches(run, log_z, mean_log_l, d):
    found = run.stats()
    assert within(found.log_z, log_z) and within(found.d_kl, mean_log_l - log_z) and within(found.d, d)
    assert found.log_z.error < 0.15


def test_a_constant_shifts_log_z_and_leaves_the_rest(run):
    before, after = run.stats(), ct.reweight(run, add=lambda p: 0 * p["x"] - 1234.5).stats()
    assert after.log_z.value == pytest.approx(before.log_z.value - 1234.5, abs=0.002)
    for name in "d_kl", "d":
        assert getattr(after, name).value == pytest.approx(getattr(before, name).value, abs=0.002)
        assert getattr(after, name).error == pytest.approx(getattr(before, name).error, rel=0.15)


def test_an_added_likelihood_gives_the_joint_run(run):
    other = Peak(x=(1, 0.8))
    assert_matches(ct.reweight(run, add=other), *(PEAK * other).truth(BOX))


def test_an_added_dataset_brings_its_warnings(run):
    doubtful = ct.Dataset(Peak(x=(1, 0.8)), warnings=[Note("poor-fit", "the halo fits poorly.")])
    assert "poor-fit" in [note.code for note in ct.reweight(run, add=doubtful).stats().warnings]


def test_a_narrower_prior_by_distribution_bounds_or_cut(run):
    truth = PEAK.truth(BOX | {"x": (0, 3)})
    assert_matches(ct.reweight(run, prior=ct.Prior({"x": ct.Uniform(0, 3)})), *truth)
    assert_matches(ct.reweight(run, bounds={"x": (0, 3)}), *truth)
    assert_matches(ct.reweight(run, prior=ct.Prior({}, where=lambda p: abs(p["x"] - 1.5) < 1.5)), *truth)
    twice = ct.reweight(ct.reweight(run, bounds={"x": (0, np.inf)}), bounds={"x": (-5, 3)})
    assert_matches(twice, *truth)
    assert twice.info.prior.distributions["x"] == ct.Uniform(0, 3)


@pytest.mark.parametrize("normal", [ct.Normal(1, 1.5), stats.norm(1, 1.5)])
def test_a_gaussian_prior_is_no_likelihood(run, normal):
    prior = ct.Prior({"x": normal, "y": ct.Uniform(*BOX["y"])})
    found, fresh = (
        ct.reweight(run, prior=prior).stats(),
        ct.sample([ct.Dataset(PEAK)], prior, nlive=200).stats(),
    )
    assert agree(found.log_z, fresh.log_z) and agree(found.d_kl, fresh.d_kl) and agree(found.d, fresh.d)


def test_a_prior_widens_only_where_the_posterior_has_died_away(run):
    wider = ct.Prior({"x": ct.Uniform(-200, 200)})
    assert_matches(ct.reweight(run, prior=wider), *PEAK.truth(BOX | {"x": (-200, 200)}))
    with pytest.raises(ct.InputError, match="old limit of 0"):
        ct.reweight(PEAK.run(BOX | {"x": (0, 20)}, 0), prior=wider)


def test_errors_of_a_markov_chain_keep_its_autocorrelation():
    x = np.repeat(np.random.default_rng(0).normal(size=2000), 25)
    chain, thinned = (
        ct.WeightedRun(log_l=-(each**2) / 2, samples=each, names=["x"]) for each in (x, x[::25])
    )
    found, expected = (ct.reweight(each, add=Peak(x=(1, 1))).stats() for each in (chain, thinned))
    assert found.log_z is None
    assert found.mean_log_l.error == pytest.approx(expected.mean_log_l.error, rel=0.2)


def test_an_unstated_prior_must_be_given(run):
    bare, narrow = run.with_info(**vars(RunInfo())), ct.Prior({"x": ct.Uniform(0, 3)})
    with pytest.raises(ct.InputError, match="old_prior"):
        ct.reweight(bare, prior=narrow)
    assert_matches(
        ct.reweight(bare, prior=narrow, old_prior=run.info.prior), *PEAK.truth(BOX | {"x": (0, 3)})
    )


def test_a_reweighted_run_can_be_stored(run, tmp_path):
    moved = ct.reweight(run, add=Peak(x=(1, 1)))
    ct.write(moved, tmp_path / "run.h5")
    assert ct.read(tmp_path / "run.h5").stats().log_z.value == pytest.approx(moved.stats().log_z.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"add": Peak(x=(0, 0.001))}, "too few samples"),
        ({"add": lambda p: np.full(len(p["x"]), -np.inf)}, "too few samples"),
        ({"add": lambda p: p["x"] * np.nan}, "NaN"),
        ({"add": lambda p: p["z"]}, "unknown parameter 'z'"),
        ({"add": ct.Dataset(Peak(n=(0, 1)), prior=ct.Prior({"n": ct.Normal(0, 1)}))}, "did not sample"),
        ({"bounds": {"z": (0, 1)}}, "unknown parameter 'z'"),
        ({"prior": {"x": ct.Uniform(0, 1)}}, "Prior"),
    ],
)
def test_what_cannot_be_reweighted_is_refused(run, options, message):
    with pytest.raises(ct.InputError, match=message):
        ct.reweight(run, **options)
