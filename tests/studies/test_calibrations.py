"""A study's calibrations, fits and global p, through the command."""

import pytest
from scipy import stats

from cosmotension.studies import calibrations
from tests.command import command

DATA = """
import numpy as np
import cosmotension as ct

def measures(*values):
    return ct.GaussianData(values, np.eye(len(values)), lambda p: np.outer(p["x"], np.ones(len(values))))

low, high, scattered = measures(-2.0), measures(2.0), measures(-3.0, 3.0)
"""
STUDY = """
[priors.wide]
x = [-20, 20]
[data]
low = "mine.py:low"
high = "mine.py:high"
scattered = "mine.py:scattered"
[[compare]]
among = ["low", "high", "scattered"]
[sampler]
nlive = 50
"""


def test_a_study_calibrates_once_and_stores_the_result(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(DATA)
    (tmp_path / "study.toml").write_text(STUDY)
    arguments = "run", tmp_path / "study.toml", "--out", tmp_path / "runs", "--workers", 1, "--json"
    first = command(*arguments).json
    pair = next(each for each in first["comparisons"] if each["between"] == ["low", "high"])
    assert pair["calibrated"]["method"] == "mocks"
    assert pair["calibrated"]["sigma"]["value"] == pytest.approx(8**0.5, abs=0.1)
    (group,) = first["groups"]
    assert group["global_p_method"] == "mocks"
    assert 1.5 < group["global_p"]["value"] / pair["calibrated"]["p"]["value"] < 5

    scattered = next(each for each in first["runs"] if each["data"] == ["scattered"])
    assert scattered["fit"] == pytest.approx({"chi2": 18, "dof": 1, "p": stats.chi2(1).sf(18)}, rel=0.01)
    assert command("stats", scattered["file"], "--json").json["fit"] == scattered["fit"]

    monkeypatch.setattr(calibrations, "calibration_of", None)
    monkeypatch.setattr(calibrations, "global_p", None)
    assert command(*arguments).json == first
    by_the_paper = command(*arguments, "--no-calibrate").json
    assert not any(each["calibrated"] for each in by_the_paper["comparisons"])
    assert by_the_paper["groups"][0]["global_p_method"] == "bound"
