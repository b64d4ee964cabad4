"""The datasets against Cobaya and planck-lite-py on CAMB, whose values are in `reference/loglikes.json`."""

import json
import pickle

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.cosmology.parameters import required
from cosmotension.cosmology.registry import DATASET_NAMES, find_entry
from cosmotension.cosmology.theory import cmb_spectra
from cosmotension.cosmology.theory.background import hubble_constant, theta_mc

TT, TT_WITH_LOW_ELL = "plik_lite_2015_TT", "plik_lite_2015_TT+2_gaussian_lowl_TT_bins"
PEERS = {
    "boss_dr12": lambda r: (
        r["bao.sdss_dr12_consensus_final"] + r["bao.sixdf_2011_bao"] + r["bao.sdss_dr7_mgs"]
    ),
    "desi_dr1": lambda r: r["bao.desi_2024_bao_all"],
    "desi_dr2": lambda r: r["bao.desi_dr2.desi_bao_all"],
    "planck_2015": lambda r: r[TT_WITH_LOW_ELL] - 0.5 * ((r["tau"] - 0.067) / 0.022) ** 2,
    "planck_2015_lowl": lambda r: r[TT_WITH_LOW_ELL] - r[TT],
    "planck_2018": lambda r: r["plik_lite_2018_TTTEEE"] + r["planck_low_py_TT"] + r["planck_low_py_EE"],
    "shoes_2018": lambda r: r["H0.riess2018a"],
    "union3": lambda r: r["sn.union3"],
}
PLANCK = [name for name in PEERS if name.startswith("planck")]
BEST = {
    "ombh2": 0.0224,
    "omch2": 0.12,
    "theta": 1.041,
    "tau": 0.055,
    "logA": 3.045,
    "ns": 0.965,
    "A_planck": 1,
    "P_act": 1,
}


@pytest.fixture(scope="module")
def reference(shared):
    """The ten points as columns, and the same with every peer's log L."""
    points = json.loads((shared / "reference" / "loglikes.json").read_text())["points"]
    p = {key.removesuffix("100"): np.array([x["params"][key] for x in points]) for key in points[0]["params"]}
    log_l = {key: np.array([x["logL"][key] for x in points], dtype=float) for key in points[0]["logL"]}
    return p | {"A_planck": np.ones(len(points))}, p | log_l


def assert_agrees(ours, theirs, where=slice(None)):
    """Within 0.1 in χ² where χ² is within 100 of its best, and within 2% elsewhere."""
    theirs = np.where(np.isnan(theirs), -np.inf, theirs)
    near = 2 * (theirs.max() - theirs[where]) < 100
    np.testing.assert_allclose(2 * ours[where][near], 2 * theirs[where][near], rtol=0, atol=0.1)
    np.testing.assert_allclose(ours[where][~near], theirs[where][~near], rtol=0.02)


@pytest.mark.parametrize("name", PEERS)
def test_exact_likelihoods_match_their_peers(reference, name):
    pytest.importorskip("camb")
    p, peers = reference
    assert_agrees(ct.load_dataset(name, exact=True).log_likelihood(p), PEERS[name](peers))


@pytest.mark.parametrize("name", PEERS)
def test_emulated_likelihoods_match_their_peers_with_theta_or_h0(reference, name):
    p, peers = reference
    dataset = pickle.loads(pickle.dumps(ct.load_dataset(name)))
    inside = cmb_spectra.outside(p) == 0 if name in PLANCK else slice(None)
    by_h0 = {key: values for key, values in p.items() if key != "theta"} | {"H0": hubble_constant(p)}
    for columns in (p, by_h0):
        assert_agrees(dataset.log_likelihood(columns), PEERS[name](peers), inside)


@pytest.mark.parametrize("name", ["planck_2015", "planck_2018"])
def test_calibration_acts_as_an_amplitude(shared, name):
    dataset = ct.load_dataset(name)
    calibrated, scaled = dataset.log_likelihood(
        BEST | {"A_planck": [1.01, 1], "logA": [3.045, 3.045 - 0.0199]}
    )
    assert dataset.log_likelihood(BEST)[0] - calibrated > 30
    assert calibrated == pytest.approx(scaled, abs=2)  # lensing alone tells them apart


@pytest.mark.parametrize("name", PLANCK)
def test_the_likelihood_falls_away_from_the_emulators_domain(shared, name):
    rng, domain = np.random.default_rng(0), cmb_spectra.DOMAIN
    far = domain.low + (domain.high - domain.low) * rng.uniform(-0.5, 1.5, (500, 6))
    far = far[domain.excess(far) > 0.01]
    edge = np.clip(far, domain.low, domain.high)
    dataset = ct.load_dataset(name)
    steps = [edge + share * (far - edge) for share in (0, 0.3, 1)]
    log_l = [dataset.log_likelihood(dict(zip(domain.names, x.T, strict=True), A_planck=1)) for x in steps]
    assert np.all(np.diff(log_l, axis=0) < 0)


@pytest.mark.parametrize(
    ("name", "stray"),
    [("planck_2018", {"ns": 1.1}), ("desi_dr2", {"ombh2": 0.2}), ("boss_dr12", {"ns": 2.0})],
)
def test_a_posterior_outside_the_domain_is_refused(shared, name, stray):
    columns = {key: np.array([value, stray.get(key, value)]) for key, value in BEST.items()}
    check = ct.load_dataset(name).check
    check(columns, np.array([0.9995, 0.0005]))
    with pytest.raises(ct.InputError, match=r"0\.2% of the posterior.*exact=True"):
        check(columns, np.array([0.998, 0.002]))


@pytest.mark.parametrize("name", ["boss_dr12", "desi_dr2", "shoes_2018", "union3"])
def test_points_without_a_cosmology_have_zero_likelihood(shared, name):
    log_l = ct.load_dataset(name).log_likelihood(BEST | {"theta": [5, 1.04], "ombh2": [0.022, -0.01]})
    assert np.all(log_l == -np.inf)
    assert ct.load_dataset(name).log_likelihood(BEST | {"H0": -67.3}) == -np.inf


@pytest.mark.parametrize("name", sorted(set(DATASET_NAMES) - {"des_y1"}))
def test_each_listed_parameter_is_needed_and_no_other(shared, name):
    dataset = ct.load_dataset(name)
    listed = required(find_entry(name).reads)
    point = {key: (BEST | {"H0": 67.3})[key] for key in (*listed, *dataset.prior.names)} | {"other": 0}
    assert np.isfinite(dataset.log_likelihood(point))
    for missing in listed:
        with pytest.raises(ct.InputError, match=f"{name} needs the parameter .*{missing},"):
            dataset.log_likelihood({key: value for key, value in point.items() if key != missing})


def test_misspellings_are_named():
    with pytest.raises(ct.InputError, match="Did you mean 'desi_dr2'"):
        ct.load_dataset("DESI-DR2")
    with pytest.raises(ct.InputError, match="Is 'omc' a misspelling"):
        ct.load_dataset("desi_dr2").log_likelihood({"ombh2": 0.022, "omc": 0.12, "H0": 70})


@pytest.mark.parametrize("exact", [False, True])
def test_a_users_derived_parameters_are_used(exact):
    derived = {"omch2": lambda p: p["matter"] - p["ombh2"], "H0": lambda p: 100 * p["h"]}
    prior = ct.Prior(dict.fromkeys(["ombh2", "matter", "h"], ct.Uniform(0, 1)), derived=derived)
    columns = prior.columns(np.array([[0.022, 0.14, 0.68], [0.022, 0.13, 0.69]]))
    plain = {"ombh2": 0.022, "omch2": [0.118, 0.108], "H0": [68, 69]}
    expected = ct.load_dataset("desi_dr2").log_likelihood(plain)
    assert ct.load_dataset("desi_dr2", exact=exact).log_likelihood(columns) == pytest.approx(
        expected, abs=0.02
    )
    assert theta_mc(columns) == pytest.approx([1.04, 1.04], abs=0.01)


@pytest.mark.parametrize("name", ["desi_dr2", "planck_2018"])
@pytest.mark.parametrize("bad", [{"omch2": np.nan}, {"H0": -67}, {"ombh2": 0}, {"ombh2": -0.01}])
def test_camb_is_not_asked_for_an_unphysical_point(shared, name, bad):
    assert ct.load_dataset(name, exact=True).log_likelihood(BEST | bad) == -np.inf


def test_a_missing_nuisance_parameter_is_named(shared):
    with pytest.raises(ct.InputError, match="planck_2018 needs the parameter A_planck"):
        ct.load_dataset("planck_2018").log_likelihood({key: BEST[key] for key in BEST if key != "A_planck"})


def test_a_large_batch_gives_what_its_parts_do(shared):
    dataset, theta = ct.load_dataset("planck_2018"), np.linspace(1.04, 1.042, 10_000)
    whole = dataset.log_likelihood(BEST | {"theta": theta})
    assert whole[::99] == pytest.approx(dataset.log_likelihood(BEST | {"theta": theta[::99]}))
