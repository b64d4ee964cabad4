"""`log_marginal`: the exact method against references, the oracle and identities; and its interface."""

import csv

import numpy as np
import pytest
from astropy.utils.masked import Masked
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import Chebyshev
from scipy.integrate import dblquad
from scipy.special import betaln, expit, i0e, logsumexp

from cosmotension.core.errors import InputError
from cosmotension.lensing import BetaPopulation, GaussianPopulation, apply_shear, log_marginal
from tests.lensing.shape_oracle import REGIMES, Case, quadrature, random_case

CONVENTIONS = ["epsilon", "chi"]
METHODS = ["exact", "laplace", "var_add"]
GAUSSIAN = GaussianPopulation(0.3)
SEEDS = st.integers(0, 2**32)


def marginal(case, method="exact"):
    return log_marginal(*case[:4], convention=case.convention, method=method)


def reference_rows(shared):
    with (shared / "reference" / "shape_marginal.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row |= {key: float(row[key].replace("unsupported", "") or "nan") for key in list(row)[3:]}
        gaussian = row["population"] == "gauss"
        population = GaussianPopulation(row["p1"]) if gaussian else BetaPopulation(row["p1"], row["p2"])
        e, g = complex(row["e1_obs"], row["e2_obs"]), complex(row["g1"], row["g2"])
        yield row, Case(e, g, row["noise"], population, row["convention"])


def test_exact_matches_the_reference(shared):
    errors = [marginal(case) - row["log_p"] for row, case in reference_rows(shared)]
    assert len(errors) > 200
    assert np.abs(errors).max() < 1e-8


def test_var_add_matches_numcosmo(shared):
    rows = [(row, case) for row, case in reference_rows(shared) if row["population"] == "gauss"]
    assert np.abs([marginal(case, "var_add") - row["numcosmo_var_add"] for row, case in rows]).max() < 1e-9


@pytest.mark.parametrize("regime", REGIMES)
def test_exact_matches_the_oracle(regime):
    rng = np.random.default_rng(REGIMES.index(regime))
    for _ in range(40):
        case = random_case(rng, regime)
        assert marginal(case) == pytest.approx(quadrature(case), abs=1e-7), case


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_exact_matches_scipy_on_the_definition(convention):
    e, g, noise = 0.9 - 0.6j, 1.2 + 0.7j, 0.3

    def integrand(angle, r):
        miss = abs(e - apply_shear(r * np.exp(1j * angle), g, convention=convention))
        return 12 * r * (1 - r) ** 2 * np.exp(-0.5 * (miss / noise) ** 2) / (2 * np.pi * noise) ** 2

    expected = np.log(dblquad(integrand, 0, 1, 0, 2 * np.pi)[0])
    assert marginal(Case(e, g, noise, BetaPopulation(2, 3), convention)) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("sigma", "noise"), [(1e-4, 1e-5), (1e-4, 30.0), (0.01, 0.005), (0.02, 1.0)])
@pytest.mark.parametrize("method", METHODS)
def test_without_shear_the_variances_add(sigma, noise, method):
    variance = sigma**2 + noise**2
    e = np.sqrt(variance) * np.array([0, 1, 3j, -30])
    expected = -0.5 * abs(e) ** 2 / variance - np.log(2 * np.pi * variance)
    assert log_marginal(e, 0, noise, GaussianPopulation(sigma), method=method) == pytest.approx(
        expected, abs=1e-7
    )


@pytest.mark.parametrize(("alpha", "beta"), [(1, 1), (1, 100), (100, 1), (100, 100)])
@pytest.mark.parametrize(("g", "convention"), [(0, "epsilon"), (1e100j, "chi")])
def test_without_shear_each_ring_gives_rices_density(alpha, beta, g, convention):
    e, noise = np.array([0, 0.3, 1, 3])[:, None, None], np.array([0.005, 0.1, 1e6])[:, None]
    t, step = np.linspace(-40, 40, 20_001, retstep=True)
    r, depth = expit(t), expit(-t)
    log_mass = alpha * np.log(r) + beta * np.log(depth) - betaln(alpha, beta) + np.log(step)
    rice = np.log(i0e(e * r / noise**2) / (2 * np.pi * noise**2)) - 0.5 * ((e - r) / noise) ** 2
    found = log_marginal(1j * e, g, noise, BetaPopulation(alpha, beta), convention=convention)
    assert found == pytest.approx(logsumexp(log_mass + rice, axis=-1, keepdims=True), abs=1e-7)


@given(SEEDS, st.floats(0, 1.5), st.sampled_from(CONVENTIONS))
def test_p_integrates_to_one_and_epsilon_averages_to_g(seed, size, convention):
    rng = np.random.default_rng(seed)
    population = random_case(rng, "unrelated").population
    noise, g = rng.uniform(0.15, 0.5), size * np.exp(2j * np.pi * rng.random())
    axis, step = np.linspace(-1 - 7 * noise, 1 + 7 * noise, 36, retstep=True)
    e = axis[:, None] + 1j * axis
    mass = np.exp(log_marginal(e, g, noise, population, convention=convention, workers=1)) * step**2
    assert mass.sum() == pytest.approx(1, abs=1e-8)
    if convention == "epsilon":
        assert (mass * e).sum() == pytest.approx(g if size <= 1 else g / size**2, abs=1e-8)


@given(SEEDS, st.sampled_from(REGIMES), st.floats(0, 2 * np.pi))
def test_rotating_mirroring_or_inverting_the_shear_changes_nothing(seed, regime, angle):
    case = random_case(np.random.default_rng(seed), regime)
    e, g, turn = case.e, case.g, np.exp(1j * angle)
    same = case._replace(e=[e * turn, np.conj(e), e], g=[g * turn, np.conj(g), g / abs(g) ** 2])
    assert marginal(same) == pytest.approx(marginal(case), abs=1e-7)


@given(SEEDS, st.sampled_from([1, -1j, 0.6 + 0.8j, 1 - 1e-15, 1 + 1e-15]))
def test_at_the_critical_shear_p_is_the_noise_about_g(seed, g):
    case = random_case(np.random.default_rng(seed), "unrelated")
    case = case._replace(g=g, e=g + case.noise * (1 - 2j))
    assert marginal(case) == pytest.approx(-2.5 - np.log(2 * np.pi * case.noise**2), abs=1e-8)


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("population", [GAUSSIAN, BetaPopulation(1.55, 1.55)])
def test_exact_is_smooth_in_g(convention, population):
    def log_p(g):
        return log_marginal(0.35 + 0.2j, g, 0.06, population, convention=convention)

    g = np.linspace(-0.3, 0.6, 500)
    assert log_p(g) == pytest.approx(Chebyshev.interpolate(log_p, 80, [-0.3, 0.6])(g), abs=1e-9)


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("population", [GaussianPopulation(1e-4), BetaPopulation(1.4, 3.7)])
def test_the_limits_of_every_argument_give_a_finite_answer(convention, population):
    e = np.array([0, 0.5j, 1, -56 - 56j, 1e3])[:, None, None]
    g = np.array([0, 1e-200, 0.5, 1 - 1e-8, 1 - 2e-16, 1, 1e99j])[:, None]
    arguments = e, g, [1e-5, 1e-2, 1e6], population
    assert np.isfinite(log_marginal(*arguments, convention=convention)).all()
    assert not np.isinf(log_marginal(*arguments, convention=convention, method="laplace")).any()


@pytest.mark.parametrize("method", METHODS)
def test_arguments_broadcast(method):
    e, g, noise, sigma = np.array([[0.1], [0.2 - 0.5j]]), [0, 0.1j, 2], np.float32(0.25), [0.1, 0.2, 0.3]
    together = log_marginal(e, g, noise, GaussianPopulation(sigma), method=method)
    for i, j in np.ndindex(2, 3):
        alone = log_marginal(e[i, 0], g[j], 0.25, GaussianPopulation(sigma[j]), method=method)
        assert isinstance(alone, float)
        assert together[i, j] == pytest.approx(alone, abs=1e-12)
    assert log_marginal([], 0.1, 0.1, GAUSSIAN, method=method).shape == (0,)


@pytest.mark.parametrize(("method", "count"), [("exact", 5000), ("laplace", 50_000), ("var_add", 300_000)])
def test_threads_and_memory_layout_change_nothing(method, count):
    e = GAUSSIAN.sample(2 * count, 0)[::2]
    e.flags.writeable = False
    one = log_marginal(e.copy(), 0.1, 0.2, GAUSSIAN, method=method, workers=1)
    assert np.array_equal(one, log_marginal(e, 0.1, 0.2, GAUSSIAN, method=method, workers=3))
    assert one[-1] == pytest.approx(log_marginal(e[-1], 0.1, 0.2, GAUSSIAN, method=method), abs=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"noise": [0.1, 0, -1]}, r"noise\[1\] is 0, but noise must be positive"),
        ({"noise": np.inf}, "noise is inf"),
        ({"noise": 0.1j}, "noise must hold real numbers"),
        ({"e_obs": [[0, 0], [np.nan, 0]]}, r"e_obs\[1, 0\] is nan"),
        ({"e_obs": np.ma.array([0.1, 0.2], mask=[0, 1])}, r"e_obs\[1\] is masked"),
        ({"noise": Masked(np.array([0.1, 0.2]), mask=[0, 1])}, r"noise\[1\] is masked"),
        ({"noise": np.float32(1e-5)}, "noise is 9.9999997"),
        ({"e_obs": "0.1"}, "e_obs must hold complex numbers"),
        ({"e_obs": [[0], [0, 0]]}, "e_obs must be an array"),
        ({"g": [0, 0, complex(0, np.inf)]}, r"g\[2\] is"),
        ({"e_obs": [0, 0], "g": [0, 0, 0]}, r"e_obs \(2,\), g \(3,\)"),
        ({"population": 0.3}, "population must be"),
        ({"convention": "Chi"}, "Did you mean 'chi'"),
        ({"method": "varadd"}, "Did you mean 'var_add'"),
        ({"method": "var_add", "population": BetaPopulation(3, 4)}, "needs a GaussianPopulation"),
        ({"workers": 0}, "workers is 0"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        log_marginal(**{"e_obs": 0.1, "g": 0.1, "noise": 0.1, "population": GAUSSIAN} | change)
