"""Populations and the shear map."""

import math
import pickle

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

from cosmotension.core.errors import InputError
from cosmotension.lensing import (
    BetaPopulation,
    GaussianPopulation,
    RadialPopulation,
    apply_shear,
    log_marginal,
    radial_form,
)
from tests.lensing.shape_oracle import Case, quadrature
from tests.lensing.test_marginal import CONVENTIONS, marginal

KNOTS = np.linspace(0, 1, 6)
DENSITIES = {  # each with the radii at which it is not smooth
    "two peaks": (lambda r: r * np.exp(-200 * r**2) + np.exp(-500 * (r - 0.6) ** 2), []),
    "two power laws": (lambda r: r**0.3 * (1 - r) ** 4 + r**2.5 * (1 - r) ** 0.7, []),
    "thin ring": (lambda r: abs(r - 0.305) < 0.005, [0.3, 0.31]),
    "table": (lambda r: np.interp(r, KNOTS, [0, 3, 2, 2.5, 1, 0.1]), KNOTS[1:-1]),
    "cut off": (lambda r: r * np.exp(-5 * r) * (r < 0.804), [0.804]),
}


@pytest.mark.parametrize(
    ("population", "cdf"),
    [
        (GaussianPopulation(0.6), lambda r: np.expm1(-(r**2) / 0.72) / np.expm1(-1 / 0.72)),
        (BetaPopulation(1.55, 4), stats.beta(1.55, 4).cdf),
        (RadialPopulation(lambda r: 7 * np.sqrt(r) * (r < 0.5)), lambda r: np.minimum(2 * r, 1) ** 1.5),
    ],
)
def test_samples_and_density_follow_the_distribution(population, cdf):
    population = pickle.loads(pickle.dumps(population))
    z = population.sample(20_000, np.random.default_rng(0))
    assert stats.kstest(abs(z), cdf).pvalue > 1e-3
    assert stats.kstest(np.angle(z), stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 1e-3
    assert quad(population.density, 0, 0.4)[0] == pytest.approx(cdf(0.4), abs=1e-8)


def test_the_density_keeps_its_digits_at_the_centre():
    r = np.array([1e-20, 1e-12])
    assert BetaPopulation(1.5, 1).density(r) == pytest.approx(1.5 * np.sqrt(r), rel=1e-12, abs=0)


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_the_critical_shear_takes_every_galaxy_to_g(convention):
    assert apply_shear([0, 0.5, 1j, -1j], 1j, convention=convention) == pytest.approx([1j] * 4)


def test_one_sigma_a_galaxy():
    z = GaussianPopulation(np.tile([0.01, 0.1], 5000)).sample(10_000, 0)
    assert z.real.reshape(-1, 2).std(axis=0) == pytest.approx([0.01, 0.1], rel=0.04)


@pytest.mark.parametrize("e_rms", [1e-4, 0.05, 0.2, 0.3, 0.4, 0.49, 0.4999])
def test_sigma_from_e_rms(e_rms):
    population = GaussianPopulation.from_e_rms(e_rms)
    mean_square = quad(lambda r: r**2 * population.density(r), 0, min(1, 20 * e_rms), epsabs=0)[0]
    assert np.sqrt(mean_square / 2) == pytest.approx(e_rms, rel=1e-9)
    assert population.e_rms == pytest.approx(e_rms, rel=1e-9)


@pytest.mark.parametrize("name", DENSITIES)
def test_a_users_density_matches_the_oracle(name):
    density, kinks = DENSITIES[name]
    mass = quad(density, 0, 1, points=[0.01, *kinks], epsabs=0, epsrel=1e-10, limit=200)[0]
    population = RadialPopulation(density)
    for case in (Case(0.4j, 0.1, 0.03, None, "epsilon"), Case(0.9 + 0.3j, 0.7, 0.2, None, "chi")):
        expected = quadrature(case._replace(population=density), kinks) - np.log(mass)
        assert marginal(case._replace(population=population)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("method", ["exact", "laplace"])
@pytest.mark.parametrize(
    "population", [GaussianPopulation(0.3), BetaPopulation(1.55, 1.55), BetaPopulation(20, 40)]
)
def test_a_users_density_matches_the_built_in_one(population, method):
    e = np.append(1.2 * BetaPopulation(2, 2).sample(200, 0), 0.2)
    mine = log_marginal(e, 0.2, 0.1, RadialPopulation(population.density), method=method)
    assert mine == pytest.approx(log_marginal(e, 0.2, 0.1, population, method=method), abs=1e-5, nan_ok=True)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: GaussianPopulation([0.3, -0.1]), r"sigma\[1\] is -0.1"),
        (lambda: GaussianPopulation.from_e_rms([0.3, 0.3, 0.5]), r"e_rms\[2\] is 0.5"),
        (lambda: GaussianPopulation([0.1, 0.2]).sample(3), "cannot draw 3"),
        (lambda: BetaPopulation(0.5, 2), "alpha is 0.5"),
        (lambda: BetaPopulation(100.00001, 2), "alpha is 100.00001"),
        (lambda: GaussianPopulation([0.1, 0.2]).density([0.1, 0.2, 0.3]), r"r \(3,\), population \(2,\)"),
        (lambda: RadialPopulation(math.exp), "np.vectorize"),
        (lambda: RadialPopulation(lambda r: r if r < 0.5 else 0), "np.vectorize"),
        (lambda: RadialPopulation(lambda r: 1e-288 * np.exp(-20 * r)), "scale it up"),
        (lambda: BetaPopulation(2, np.nan), "beta is nan"),
        (lambda: BetaPopulation([2, 3], 2), "single numbers"),
        (lambda: BetaPopulation(2, 3).sample(-1), "n is -1"),
        (lambda: RadialPopulation([1, 2]), "must be a function"),
        (lambda: RadialPopulation(lambda r: 0.5 - r), "not negative"),
        (lambda: RadialPopulation(lambda r: 0 * r), "zero everywhere"),
        (lambda: RadialPopulation(lambda r: 1 / r), "diverge"),
        (lambda: RadialPopulation(lambda r: r[:2]), "one value per radius"),
        (lambda: RadialPopulation(np.float32), "double precision"),
        (lambda: apply_shear([0.5, 1.5], 0.1), r"intrinsic\[1\]"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_rough_density_is_refused(monkeypatch):
    monkeypatch.setattr(radial_form, "MAX_PIECES", 10)
    with pytest.raises(InputError, match="over 10 smooth pieces"):
        RadialPopulation(lambda r: 1 + np.floor(50 * r) % 2)


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("g", [0.3 - 0.2j, -1.5 + 2j])
def test_shear_maps_second_moments_as_the_lens_equation_does(convention, g):
    def ellipticity(q):
        root = 2 * np.sqrt(np.linalg.det(q)) if convention == "epsilon" else 0
        return (q[0, 0] - q[1, 1] + 2j * q[0, 1]) / (np.trace(q) + root)

    source = np.array([[2.0, -0.7], [-0.7, 1.1]])
    magnify = np.linalg.inv([[1 - g.real, -g.imag], [-g.imag, 1 + g.real]])
    image = ellipticity(magnify @ source @ magnify)
    assert apply_shear(ellipticity(source), g, convention=convention) == pytest.approx(image)
