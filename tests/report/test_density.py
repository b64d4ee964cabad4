import logging

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.report.figures.density import MASSES, curve, surface


@pytest.mark.parametrize(
    ("correlation", "scale", "offset"), [(0, 1, 0), (0.9, 1e-9, 2e-9), (-0.9999, 1e-3, 1e4)]
)
def test_contours_of_a_gaussian_are_its_ellipses(correlation, scale, offset):
    covariance = np.array([[1, correlation], [correlation, 1]])
    x, y = np.random.default_rng(0).multivariate_normal([0, 0], covariance, 20_000).T
    found = surface(["x", "y"], [offset + scale * x, y], np.ones(len(x)))
    for level, mass in enumerate(MASSES):
        points = (found.inside(level).T - [offset, 0]) / [scale, 1]
        chi2 = np.sum(points @ np.linalg.inv(covariance) * points, axis=1)
        # χ² is uniform over an ellipse, up to −2 log(1 − mass).
        assert 2 * chi2.mean() == pytest.approx(-2 * np.log(1 - mass), rel=0.06)


def test_weights_count_and_survive_thinning():
    x = np.random.default_rng(1).uniform(-8, 10, 200_000)
    found = curve("x", x, np.exp(-0.5 * (x - 1) ** 2))
    assert found.height == pytest.approx(np.exp(-0.5 * (found.x - 1) ** 2), abs=0.04)


def test_a_hard_edge_is_not_smoothed_away():
    x = np.abs(np.random.default_rng(2).normal(size=20_000))
    found = curve("x", x, np.ones(len(x)))
    assert found.x.min() >= -1e-9
    assert found.height == pytest.approx(np.exp(-0.5 * found.x**2), abs=0.06)


def test_what_has_no_density_is_refused():
    x = np.random.default_rng(3).normal(size=100)
    with pytest.raises(ct.InputError, match="x is constant"):
        curve("x", 0 * x, np.ones(100))
    with pytest.raises(ct.InputError, match="not finite"):
        curve("x", np.append(x, np.nan), np.ones(101))
    with pytest.raises(ct.InputError, match="effective samples"):
        curve("x", x, 0.5 ** np.arange(100))
    with pytest.raises(ct.InputError, match="too sharp"):
        surface(["x", "y"], list(np.exp(5 * np.random.default_rng(3).normal(size=(2, 2000)))), np.ones(2000))
    with pytest.raises(ct.InputError, match="fix each other"):
        surface(["x", "y"], [x, 3 - 2 * x], np.ones(100))


def test_getdist_is_silent_and_logging_is_left_as_it_was(capsys, caplog):
    x, y = np.random.default_rng(4).random((2, 41))
    surface(["x", "y"], [x, y], np.ones(41))
    logging.getLogger("user").warning("still heard")
    assert capsys.readouterr().out == ""
    assert caplog.messages == ["still heard"]
