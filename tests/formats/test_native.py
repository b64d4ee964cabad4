from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import stats

import cosmotension as ct
from cosmotension.core.likelihood import Likelihood
from cosmotension.core.same_data import match_data
from cosmotension.formats.atomic import atomic_path
from tests.perfect import within

PRIOR = ct.Prior({"x": ct.Uniform(-5, 5), "Ω": ct.Normal(0, 1)}, where=lambda p: p["x"] < 4)


@pytest.fixture(scope="module")
def run():
    return ct.sample(lambda x: -2 * x[:, 0] ** 2, PRIOR, nlive=50, seed=3)


def test_a_refined_run_comes_back_whole(run, tmp_path):
    ct.write(run, tmp_path / "run.h5")
    back = ct.read(tmp_path / "run.h5")
    assert back.stats() == run.stats() and back.nested_stage.stats() == run.nested_stage.stats()
    assert np.array_equal(back.posterior.samples, run.posterior.samples)
    assert np.array_equal(back.samples, run.samples) and back.names == ("x", "Ω")
    assert back.info.prior.distributions == PRIOR.distributions
    assert back.prior.allowed_fraction == run.prior.allowed_fraction
    assert (back.info.settings["seed"], back.info.settings["version"]) == (3, ct.__version__)


def test_format_version_1_opens():
    """The fixture is this module's run, stopped at 3000 calls."""
    stored = ct.read(Path(__file__).with_name("run-file-v1.h5"))
    log_z = np.log(0.5 * np.sqrt(2 * np.pi) / 9)
    for result in stored.stats(), stored.nested_stage.stats():
        assert within(result.log_z, log_z) and within(result.d, 1)
    assert stored.stats().log_z.error < 0.05 < stored.nested_stage.stats().log_z.error
    assert stored.parameters["x"].interval == pytest.approx(stats.norm(0, 0.5).interval(0.68), abs=0.1)
    assert stored.info.prior.distributions == PRIOR.distributions
    assert stored.info.settings["seed"] == 3 and within(stored.prior.allowed_fraction, 0.9)


def test_a_newer_or_damaged_file_is_refused(run, tmp_path):
    path = tmp_path / "run.h5"
    ct.write(run, path)
    whole = path.read_bytes()
    at = whole.index(run.log_l[5:8].tobytes())
    for damaged in whole[: len(whole) // 2], whole[:at] + b"\x01\x02" + whole[at + 2 :]:
        path.write_bytes(damaged)
        with pytest.raises(ct.InputError, match=r"run\.h5"):
            ct.read(path)
    path.write_bytes(whole)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(ct.InputError, match="upgrade cosmotension"):
        ct.read(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(ct.InputError, match="No space left"), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise OSError(28, "full")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_reweighted_run_keeps_the_errors_of_the_run_that_it_came_from(run, tmp_path):
    moved = ct.reweight(run.nested_stage, add=lambda p: -0.1 * p["x"] ** 2)
    ct.write(moved, tmp_path / "moved.h5")
    before, after = moved.stats(), ct.read(tmp_path / "moved.h5").stats()
    assert (after.log_z, after.d_kl, after.d) == (before.log_z, before.d_kl, before.d)


def test_a_reweighted_run_of_version_1_opens_whole():
    """The numbers are those that release 0.1.0 gives for this file."""
    stored = ct.read(Path(__file__).with_name("reweighted-v1.h5"))
    result = stored.stats()
    assert (result.log_z.value, result.log_z.error) == pytest.approx((-2.1095525, 0.1002367))
    assert (result.d.value, result.d.error) == pytest.approx((0.9659093, 0.1304431))
    assert stored.info.settings["overlap"] == pytest.approx(0.9483568)
    assert result.warnings == ("a doubt",) and len(stored.chains) == 2
    assert stored.prior.distributions == {"x": ct.Uniform(-9, 9)}


def test_the_record_of_the_problem_comes_back_whole(run, tmp_path):
    ct.write(run, tmp_path / "run.h5")
    back = ct.read(tmp_path / "run.h5").with_prior(stated=run.prior.stated)
    assert back.problem == run.problem and back.problem.data[0].probes and back.prior.cuts


def test_format_version_2_opens_and_still_knows_its_data():
    """Probe points must never change, or stored runs could no longer be compared with new ones."""
    stored = ct.read(Path(__file__).with_name("run-file-v2.h5"))
    assert within(stored.stats().log_z, np.log(0.5 * np.sqrt(2 * np.pi) / 9))
    assert [note.code for note in stored.info.warnings] == ["out-of-calls"]
    dataset = ct.Dataset(lambda p: -2 * p["x"] ** 2, name="peak", overlaps=["one sky"])
    fresh = Likelihood(dataset, PRIOR).problem()
    assert match_data([stored.problem], fresh, "new", "stored").certain
    assert stored.prior.cuts == fresh.prior.cuts and stored.problem.data[0].overlaps == ("one sky",)
