import json

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.cosmology.theory import growth
from cosmotension.cosmology.theory.background import omega_matter
from cosmotension.cosmology.theory.emulator import load_weights
from cosmotension.cosmology.theory.history import history, interpolation
from cosmotension.cosmology.theory.matter_power import BOSS_REDSHIFTS, exact_growth

DEFAULT_PRIOR = {
    "ombh2": (0.005, 0.1),
    "omch2": (0.001, 0.99),
    "H0": (20, 100),
    "logA": (1.61, 3.91),
    "ns": (0.8, 1.2),
}


def prior_draws(size):
    rng = np.random.default_rng(4)
    return {name: rng.uniform(*limits, size) for name, limits in DEFAULT_PRIOR.items()}


def test_emulator_matches_cobaya(shared):
    points = json.loads((shared / "reference" / "loglikes.json").read_text())["points"]
    p = {key.removesuffix("100"): np.array([x["params"][key] for x in points]) for key in points[0]["params"]}
    np.testing.assert_allclose(growth.sigma8(p), [x["derived"]["sigma8"] for x in points], rtol=1e-3)
    np.testing.assert_allclose(
        growth.f_sigma8(p, BOSS_REDSHIFTS), [x["derived"]["fsigma8"] for x in points], rtol=1e-3
    )


def test_emulator_matches_camb_on_the_default_prior():
    pytest.importorskip("camb")
    p = prior_draws(4)
    np.testing.assert_allclose(
        growth.f_sigma8(p, BOSS_REDSHIFTS), exact_growth(p, BOSS_REDSHIFTS)[:, 1], rtol=3e-3
    )


def test_more_dark_matter_or_a_bluer_tilt_raises_sigma8():
    p = prior_draws(2000)
    p["omch2"] = np.maximum(p["omch2"], 0.05)
    sigma8 = growth.sigma8(p)
    assert not growth.outside(p).any()
    assert (growth.sigma8(p | {"ns": p["ns"] + 0.02}) > sigma8)[p["H0"] > 60].all()
    # Far above Ω_m = 1, more matter leaves less time to grow.
    assert (growth.sigma8(p | {"omch2": 0.9 * p["omch2"]}) < sigma8)[omega_matter(p) < 1].all()


def test_points_outside_the_domain_are_flagged():
    p = prior_draws(3) | {"H0": np.array([70.0, 120, 150])}
    assert (np.diff(growth.outside(p)) > 0).all()


def test_sigma8_follows_camb_past_the_domain():
    pytest.importorskip("camb")
    p = {"ombh2": 0.022, "omch2": 0.2, "H0": [120, 70], "logA": 3, "ns": [0.5, 1.5]}
    p = dict(zip(p, np.broadcast_arrays(*p.values()), strict=True))
    np.testing.assert_allclose(growth.sigma8(p), exact_growth(p, (0.0,))[:, 0, 0], rtol=3e-3)


@pytest.mark.parametrize(("H0", "reported"), [(70, True), (140, False)])
def test_a_run_reports_sigma8_only_within_reach(H0, reported):
    limits = DEFAULT_PRIOR | {"H0": (20, 200)}
    prior = ct.lcdm(ct.Prior({name: ct.Uniform(*each) for name, each in limits.items()}))
    data = ct.Dataset(lambda p: -0.5 * (p["H0"] - H0) ** 2)
    found = ct.sample(data, prior, nlive=50, refine=False, progress=False).parameters
    assert "omegam" in found and ("sigma8" in found) == ("S8" in found) == reported


def test_weights_record_their_training():
    weights = load_weights("growth")
    np.testing.assert_array_equal([weights["low"], weights["high"]], [growth.DOMAIN.low, growth.DOMAIN.high])
    assert weights["held_out_error"] < 2e-3


@pytest.mark.parametrize("added", [{"w": -0.6, "wa": -1.2}, {"omk": -0.15}, {"mnu": 0.9}, {"nnu": 4.5}])
def test_growth_matches_camb_in_each_extension_at_any_redshift(added):
    pytest.importorskip("camb")
    point = {"ombh2": 0.03, "omch2": 0.15, "H0": 72, "logA": 2.9, "ns": 0.99} | added
    p, z = {name: np.array([value], dtype=float) for name, value in point.items()}, (0.0, 0.85, 2.5)
    sigma8, f_sigma8 = exact_growth(p, z)[0]
    assert growth.sigma8(p) == pytest.approx(sigma8[0], rel=3e-3)
    np.testing.assert_allclose(growth.f_sigma8(p, z)[0], f_sigma8, rtol=3e-3)


def test_the_growth_equation_matches_heaths_integral():
    from scipy.integrate import quad

    p = {"ombh2": np.array([0.1]), "omch2": np.array([0.2]), "H0": np.array([100.0]), "mnu": np.zeros(1)}

    def heath(a):
        return np.sqrt(0.3 / a**3 + 0.7) * quad(lambda x: (0.3 / x + 0.7 * x**2) ** -1.5, 0, a)[0] / a

    ours = interpolation((0.0, 1.0)) @ history(p).growth[:, 0]
    assert ours[0] / ours[1] == pytest.approx(heath(1) / heath(0.5), rel=1e-3)
