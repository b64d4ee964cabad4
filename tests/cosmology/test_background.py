import pickle

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.cosmology.theory import background
from cosmotension.cosmology.theory.camb_settings import camb_params
from cosmotension.cosmology.theory.emulated import EmulatedTheory
from cosmotension.cosmology.theory.exact import CambTheory

camb = pytest.importorskip("camb")

DEFAULT = {
    "ombh2": (0.005, 0.1),
    "omch2": (0.001, 0.99),
    "theta": (0.5, 10),
    "tau": (0.01, 0.8),
    "logA": (1.61, 3.91),
    "ns": (0.8, 1.2),
}
MEDIUM = DEFAULT | {"ombh2": (0.01, 0.085), "omch2": (0.08, 0.21), "theta": (0.97, 1.5)}


def uniform(limits):
    return ct.Prior({name: ct.Uniform(*pair) for name, pair in limits.items()})


def unit_prior(*names):
    return uniform(dict.fromkeys(names, (0, 1)))


@pytest.fixture(scope="module")
def wide():
    """Points across the default prior, with as many at low densities as at high."""
    rng = np.random.default_rng(0)
    return {
        "ombh2": np.exp(rng.uniform(*np.log(DEFAULT["ombh2"]), 60)),
        "omch2": np.exp(rng.uniform(*np.log(DEFAULT["omch2"]), 60)),
        "H0": rng.uniform(20, 100, 60),
    }


def test_distances_and_sound_horizon_match_camb(wide):
    z = (2.33, 0.106, 0.51, 0.51, 20.0)
    ours, exact = (theory.expansion(wide, z) for theory in (EmulatedTheory(), CambTheory()))
    np.testing.assert_allclose(ours.distance, exact.distance, rtol=1e-5)
    np.testing.assert_allclose(ours.rate, exact.rate, rtol=1e-6)
    np.testing.assert_allclose(
        EmulatedTheory().sound_horizon(wide), CambTheory().sound_horizon(wide), rtol=1e-4
    )


def test_theta_matches_camb_and_inverts(wide):
    points = ({name: values[i] for name, values in wide.items()} for i in range(60))
    exact = [
        100 * camb.get_background(camb_params(point), no_thermo=True).cosmomc_theta() for point in points
    ]
    theta = background.theta_mc(wide)
    np.testing.assert_allclose(theta, exact, rtol=3e-6)
    by_theta = {"ombh2": wide["ombh2"], "omch2": wide["omch2"], "theta": theta}
    np.testing.assert_allclose(background.hubble_constant(by_theta), wide["H0"], rtol=1e-6)


def test_camb_fails_just_past_the_largest_optical_depth():
    for ombh2, omch2, h0 in [(0.022, 0.12, 67.0), (0.005, 0.002, 90.0), (0.06, 0.9, 40.0)]:
        point = {"ombh2": ombh2, "omch2": omch2, "H0": h0}
        (limit,) = background.max_optical_depth({name: np.array([x]) for name, x in point.items()})
        camb.get_background(camb_params(point | {"tau": limit}))
        with pytest.raises(camb.CAMBError):
            camb.get_background(camb_params(point | {"tau": limit + 0.005}))


@pytest.mark.parametrize(("limits", "by_h0", "by_both"), [(DEFAULT, 0.0208, 0.017), (MEDIUM, 0.211, 0.19)])
def test_the_cuts_keep_the_share_that_camb_does(limits, by_h0, by_both):
    prior = pickle.loads(pickle.dumps(ct.lcdm(uniform(limits))))
    theta = prior.transform(np.random.default_rng(1).random((400_000, 6)))
    h0 = prior.columns(theta)["H0"]
    assert np.nanmin(h0) >= 20 and np.nanmax(h0) <= 100
    assert np.isfinite(h0).mean() == pytest.approx(by_h0, rel=0.04)
    assert prior.allows(theta).mean() == pytest.approx(by_both, rel=0.05)


@pytest.mark.parametrize(
    ("names", "derived"),
    [
        (["H0"], []),
        (["ombh2", "omch2", "H0", "offset", "beta", "logM"], ["omegam"]),
        (["ombh2", "omch2", "theta"], ["H0", "omegam"]),
        (list(DEFAULT), ["H0", "omegam", "sigma8", "S8"]),
    ],
)
def test_parameters_are_derived_where_they_can_be(names, derived):
    assert list(ct.lcdm(unit_prior(*names)).derived) == derived


def test_a_users_cut_and_range_of_h0_are_kept():
    limits = {"ombh2": (0.02, 0.03), "omch2": (0.1, 0.2), "H0": (10, 150), "tau": (0.01, 0.1)}
    prior = ct.lcdm(ct.Prior(uniform(limits).distributions, where=lambda p: p["omch2"] < 0.15))
    theta = prior.transform(np.random.default_rng(2).random((1000, 4)))
    assert np.array_equal(prior.allows(theta), theta[:, 1] < 0.15)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["ombh", "omch2", "H0"], "Did you mean 'ombh2'"),
        (["ombh2", "omch2", "h0"], "Did you mean 'H0'"),
        (["ombh2", "omch2", "theta_MC_100"], "Did you mean 'theta'"),
        (["ombh2", "omch2", "H0", "tua"], "Did you mean 'tau'"),
        (["ombh2", "theta"], "needs the parameter omch2"),
        (["ombh2", "omch2", "H0", "theta"], "only one"),
        (["ombh2", "omch2", "H0", "omegam"], "follows from"),
        (["ombh2", "omch2", "H0", "mnu"], "fixes 'mnu'"),
    ],
)
def test_slips_in_parameters_are_named(names, message):
    with pytest.raises(ct.InputError, match=message):
        ct.lcdm(unit_prior(*names))
