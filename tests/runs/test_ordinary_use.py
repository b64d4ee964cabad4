"""Runs and estimates behave as a Python user expects."""

import pickle

import numpy as np
import pandas as pd
import pytest

import cosmotension as ct
from cosmotension.core.notes import Note

PRIOR = ct.Prior({"x": ct.Uniform(-5, 5)}, where=lambda p: p["x"] < 4, derived={"y": lambda p: 2 * p["x"]})


def sample(mean=0, prior=PRIOR, seed=0):
    return ct.sample(ct.Dataset(lambda p: -2 * (p["x"] - mean) ** 2), prior, nlive=50, seed=seed)


@pytest.fixture(scope="module")
def run():
    return sample()


def test_an_estimate_formats_and_orders_as_its_value():
    sigma = ct.Estimate(3.7271, 0.008)
    assert (f"{sigma:.2f}", f"{sigma:8.1f}", f"{sigma}") == ("3.73", "     3.7", "3.727 ± 0.008")
    assert 3 < sigma <= 3.8 and not sigma < 0.05 and max(sigma, ct.Estimate(1, None)) is sigma
    assert round(sigma, 1) == 3.7


def test_a_run_cannot_be_changed(run):
    assert "x" in run and "y" in run and "z" not in run
    with pytest.raises(AttributeError):
        run.log_l = run.log_l + 1
    for array in run.log_l, run.weights, run["x"], run.posterior.samples:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_run_does_not_follow_the_arrays_that_it_was_made_from():
    log_l, x = -np.arange(5.0), np.arange(5.0)
    run = ct.WeightedRun(log_l=log_l, samples=x, names=["x"])
    log_l[:], x[:] = 0, 0
    assert run.log_l[4] == -4 and run["x"][4] == 4


def test_every_kind_of_run_pickles(run, tmp_path):
    noted = run.with_info(warnings=(Note("some-code", "some text"),))
    ct.write(run, tmp_path / "chain", format="getdist")
    made = ct.reweight(run, bounds={"x": (0, 3)}), ct.merge(run, sample(seed=1)), ct.read(tmp_path / "chain")
    for each in (noted, run.nested_stage, run.posterior, *made):
        back = pickle.loads(pickle.dumps(each))
        assert back.stats() == each.stats() and np.array_equal(back.samples, each.samples)
    back = pickle.loads(pickle.dumps(noted))
    assert back.info.warnings[0].code == "some-code"
    assert back.info.prior.allows(np.array([[3.0], [4.5]])).tolist() == [True, False]


def test_a_dataframe_brings_its_names():
    frame = pd.DataFrame({"H0": [67.0, 68, 69], "omegam": [0.3, 0.31, 0.32]})
    assert ct.WeightedRun(log_l=[0, -1, -2], samples=frame).names == ("H0", "omegam")
    chosen = ct.WeightedRun(log_l=[0, -1, -2], samples=frame, names=["omegam", "H0"])
    assert chosen["H0"].tolist() == [67, 68, 69]


def test_merge_refuses_other_data_and_other_cuts(run, tmp_path):
    ct.write(run, tmp_path / "run.h5")
    stored = ct.read(tmp_path / "run.h5")
    with pytest.raises(ct.InputError, match="different data"):
        ct.merge(stored, sample(mean=0.05, seed=1))
    mirrored = ct.Prior(PRIOR.distributions, where=lambda p: p["x"] > -4, derived=PRIOR.derived)
    with pytest.raises(ct.InputError, match="different cuts"):
        ct.merge(stored, sample(prior=mirrored, seed=1))


def test_merge_refuses_unrecorded_data_that_peak_elsewhere(run):
    first, second = (
        ct.NestedRun(log_l=each.log_l, log_l_birth=each.log_l_birth, samples=each["x"])
        for each in (run, sample(mean=2, seed=1))
    )
    with pytest.raises(ct.InputError, match="disagree on p0"):
        ct.merge(first, second)
