"""Laplace's method, against NumCosmo's values and a brute-force search for the mode."""

import numpy as np
import pytest

from cosmotension.lensing import BetaPopulation, GaussianPopulation, laplace_mode, log_marginal
from tests.lensing.shape_oracle import REGIMES, Case, brute_mode, log_integrand_at, random_case
from tests.lensing.test_marginal import CONVENTIONS, marginal, reference_rows


def assert_mode_is_the_brute_force_one(case):
    found, expected = laplace_mode(*case[:4], convention=case.convention), brute_mode(case)
    if expected is None:
        assert np.isnan(found.log_marginal), case
    else:
        assert abs(found.intrinsic) == pytest.approx(abs(expected[0]), abs=1e-4), case
        assert log_integrand_at(case, found.intrinsic) == pytest.approx(expected[1], abs=1e-5), case


def test_typical_rows_match_numcosmo(shared):
    errors = [
        marginal(case, "laplace") - row["numcosmo_laplace"]
        for row, case in reference_rows(shared)
        if row["regime"] == "typical" and (row["population"] == "gauss" or row["p1"] == 3)
    ]
    assert len(errors) == 70
    assert np.abs(errors).max() < 1e-6


def test_where_numcosmo_differs_the_mode_is_right(shared):
    differing = [
        case
        for row, case in reference_rows(shared)
        if not np.isclose(marginal(case, "laplace"), row["numcosmo_laplace"], 0, 1e-5, equal_nan=True)
    ]
    assert differing
    for case in differing:
        assert_mode_is_the_brute_force_one(case)


@pytest.mark.parametrize("regime", REGIMES)
def test_the_mode_is_the_highest_local_maximum(regime):
    rng = np.random.default_rng(REGIMES.index(regime))
    for _ in range(12):
        assert_mode_is_the_brute_force_one(random_case(rng, regime))


def test_two_maxima_on_either_side_of_a_thin_ring():
    assert_mode_is_the_brute_force_one(Case(0.9893 - 0.0132j, 1.14325, 0.0075, BetaPopulation(20, 40), "chi"))


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("g", [0.2 - 0.1j, -0.5 + 0.4j, 1.1 + 1.4j])
@pytest.mark.parametrize("population", [GaussianPopulation(0.25), BetaPopulation(3, 4)])
def test_the_hessian_and_the_value_follow_from_the_integrand(convention, g, population):
    case = Case(0.3 + 0.45j, g, 0.15, population, convention)
    mode = laplace_mode(*case[:4], convention=convention)
    step = 3e-5
    steps = step * np.array([1, 1j])

    def at(shift):
        return log_integrand_at(case, mode.intrinsic + shift)

    plus, minus = steps[:, None] + steps, steps[:, None] - steps
    hessian = (at(plus) + at(-plus) - at(minus) - at(-minus)) / (4 * step**2)
    assert (at(steps) - at(-steps)) / (2 * step) == pytest.approx(0, abs=1e-4)
    assert mode.hessian == pytest.approx(hessian, rel=1e-5, abs=1e-4)
    expected = at(0) + np.log(2 * np.pi) - 0.5 * np.log(np.linalg.det(hessian))
    assert mode.log_marginal == marginal(case, "laplace") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("e", "g", "population"),
    [
        (0.15, 0.1, BetaPopulation(1.55, 1.55)),  # infinite at z = 0, and falling from there
        (0.11, 0.1, BetaPopulation(2, 3)),  # a cusp at z = 0
        (0, 0, BetaPopulation(3, 4)),  # a ring of equal maxima
        (0.9, 1, BetaPopulation(3, 4)),
        (1.5, 0.1, GaussianPopulation(0.5)),  # rising all the way to the rim
    ],
)
def test_no_proper_maximum_gives_nan(e, g, population):
    mode = laplace_mode(e, g, 0.2, population)
    assert np.isnan(log_marginal(e, g, 0.2, population, method="laplace"))
    assert np.isnan(mode.intrinsic)
    assert np.isnan(mode.hessian).all()


@pytest.mark.parametrize(("e", "g"), [(0, 0), (0.3j, 0.3j), (0.8, 1)])
def test_a_mode_at_the_centre(e, g):
    mode = laplace_mode([e, e + 1e-9], g, 0.1, GaussianPopulation(0.2))
    assert mode.intrinsic == pytest.approx(0, abs=1e-8)
    assert mode.hessian[0] == pytest.approx(-(25 + 100 * (1 - abs(g) ** 2) ** 2) * np.eye(2))
    assert mode.log_marginal[0] == pytest.approx(mode.log_marginal[1], abs=1e-7)
