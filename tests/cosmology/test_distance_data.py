"""The distance datasets on made-up files, against their plain formulas on CAMB; and on the real files."""

import json
import pickle

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import cosmotension as ct
from cosmotension.core.parameters import Parameters
from cosmotension.cosmology.likelihoods import bao
from cosmotension.cosmology.theory.camb_settings import camb_params
from cosmotension.cosmology.theory.emulated import EmulatedTheory

camb = pytest.importorskip("camb")

POINTS = [
    {
        "ombh2": 0.0224,
        "omch2": 0.120,
        "H0": 67.5,
        "w": -1.0,
        "wa": 0.0,
        "omk": 0.0,
        "mnu": 0.06,
        "nnu": 3.046,
    },
    {"ombh2": 0.0220, "omch2": 0.115, "H0": 66.0, "w": -0.8, "wa": -0.7, "omk": 0.03, "mnu": 0.3, "nnu": 3.4},
    {"ombh2": 0.0230, "omch2": 0.125, "H0": 72.0, "w": -1.2, "wa": 0.4, "omk": -0.04, "mnu": 0.0, "nnu": 2.8},
]
COLUMNS = {name: np.array([point[name] for point in POINTS]) for name in POINTS[0]}
PANTHEON = "sn_data/PantheonPlus/Pantheon+SH0ES"


@pytest.fixture(scope="module")
def worlds():
    return [camb.get_background(camb_params(point)) for point in POINTS]


def ratio(world, z, kind):
    transverse, radial = (1 + z) * world.angular_diameter_distance(z), 299792.458 / world.hubble_parameter(z)
    distance = {"DM": transverse, "DH": radial, "DV": (z * transverse**2 * radial) ** (1 / 3)}[kind]
    return distance / world.get_derived_params()["rdrag"]


def modulus(world, z, z_helio):
    return 5 * np.log10((1 + z_helio) * (1 + z) * world.angular_diameter_distance(z)) + 25


def random_covariance(errors, rng):
    common = rng.normal(0, 0.3, (len(errors), 3))
    return (np.eye(len(errors)) + common @ common.T) * np.outer(errors, errors)


def chi2(residuals, covariance):
    return residuals @ np.linalg.solve(covariance, residuals)


def chi2_at_best_offset(residuals, covariance):
    weights = np.linalg.solve(covariance, np.ones(len(residuals)))
    return chi2(residuals - weights @ residuals / weights.sum(), covariance)


def assert_chi2(name, expected, points):
    dataset = pickle.loads(pickle.dumps(ct.load_dataset(name)))
    assert np.ptp(expected) > 1
    assert -2 * dataset.log_likelihood(COLUMNS) == pytest.approx(expected, abs=0.02)
    assert dataset.chi2(Parameters(COLUMNS, {})) == pytest.approx(expected, abs=0.02)
    assert dataset.points == points


def supernovae(world, size, rng):
    z = np.geomspace(0.004, 2.2, size)
    z_helio, covariance = z + rng.normal(0, 5e-4, size), random_covariance(np.full(size, 0.05), rng)
    return z, z_helio, rng.multivariate_normal(modulus(world, z, z_helio) - 19.3, covariance), covariance


def fake_pantheon(fake_files, world, rng):
    z, z_helio, magnitudes, covariance = supernovae(world, 120, rng)
    is_calibrator = (z < 0.02) & (np.arange(len(z)) % 2 == 0)
    cepheids = np.where(is_calibrator, modulus(world, z, z_helio) - 0.15, -9)
    table = np.column_stack([z, z + 0.001, z_helio, magnitudes, cepheids, is_calibrator])
    header = "zHD zCMB zHEL m_b_corr CEPH_DIST IS_CALIBRATOR"
    fake_files(f"{PANTHEON}.dat", lambda path: np.savetxt(path, table, header=header, comments=""))
    fake_files(f"{PANTHEON}_STAT+SYS.cov", lambda path: np.savetxt(path, np.append(len(z), covariance)))
    return z, z_helio, magnitudes, covariance, cepheids


def test_pantheon_plus_with_and_without_calibrators(fake_files, worlds):
    z, z_helio, magnitudes, covariance, cepheids = fake_pantheon(
        fake_files, worlds[0], np.random.default_rng(0)
    )
    for name, is_calibrator in {"pantheon_plus": z < 0, "pantheon_plus_shoes": cepheids > 0}.items():
        used = (z > 0.01) | is_calibrator
        theories = [np.where(is_calibrator, cepheids, modulus(world, z, z_helio)) for world in worlds]
        expected = [
            chi2_at_best_offset((magnitudes - mu)[used], covariance[used][:, used]) for mu in theories
        ]
        assert_chi2(name, expected, used.sum() - 1)


def test_a_compressed_sample_is_remembered_until_its_files_change(fake_files, worlds, tmp_path):
    def log_l():
        return ct.load_dataset("pantheon_plus").log_likelihood(COLUMNS).tolist()

    rng = np.random.default_rng(1)
    fake_pantheon(fake_files, worlds[0], rng)
    first = log_l()
    (stored,) = (tmp_path / "cache").rglob("*.npz")
    stored.write_bytes(stored.read_bytes()[:500])
    assert log_l() == first
    written = stored.stat().st_mtime_ns
    assert log_l() == first and stored.stat().st_mtime_ns == written
    fake_pantheon(fake_files, worlds[1], rng)
    assert log_l() != first


def test_dovekie(fake_files, worlds):
    z, z_helio, moduli, covariance = supernovae(worlds[0], 90, np.random.default_rng(2))
    table, triangle = np.column_stack([z, z_helio, moduli, z * 0 + 0.2]), np.triu_indices(len(z))
    options = {"delimiter": ",", "header": "zHD,zHEL,MU,MUERR", "comments": ""}
    fake_files("sn_data/DES-Dovekie/DES-Dovekie_HD.csv", lambda path: np.savetxt(path, table, **options))
    stored = np.linalg.inv(covariance)[triangle].astype(np.float32)
    fake_files("sn_data/DES-Dovekie/covtot_inv_000.npz", lambda path: np.savez(path, cov=stored))
    expected = [chi2_at_best_offset(moduli - modulus(world, z, z_helio), covariance) for world in worlds]
    assert_chi2("des_dovekie", expected, len(z) - 1)


def test_union3(fake_files, worlds):
    z, _, moduli, covariance = supernovae(worlds[0], 22, np.random.default_rng(3))
    table = np.column_stack([np.arange(22), z, z, 0 * z, moduli])
    fake_files("sn_data/Union3/lcparam_full.txt", lambda path: np.savetxt(path, table))
    fake_files("sn_data/Union3/mag_covmat.txt", lambda path: np.savetxt(path, np.append(22, covariance)))
    assert_chi2("union3", [chi2_at_best_offset(moduli - modulus(w, z, z), covariance) for w in worlds], 21)


def fake_ratios(fake_files, worlds, means, errors, wanted, rng):
    """Write a Gaussian's two files, and give its χ² in each world."""
    theories = np.array([[ratio(world, z, kind) for z, kind in wanted] for world in worlds])
    covariance = random_covariance(0.02 * theories[0], rng)
    values = rng.multivariate_normal(theories[0], covariance)
    text = "".join(f"{z} {value} {kind}_over_rs\n" for (z, kind), value in zip(wanted, values, strict=True))
    fake_files(f"bao_data/{means}", lambda path: path.write_text(text))
    fake_files(f"bao_data/{errors}", lambda path: np.savetxt(path, covariance))
    return np.array([chi2(theory - values, covariance) for theory in theories])


def test_desi_dr1(fake_files, worlds):
    root, wanted = "desi_2024_gaussian_bao_ALL_GCcomb", [(0.3, "DV"), (2.3, "DH"), (2.3, "DM"), (0.7, "DM")]
    files = f"{root}_mean.txt", f"{root}_cov.txt"
    assert_chi2("desi_dr1", fake_ratios(fake_files, worlds, *files, wanted, np.random.default_rng(4)), 4)


def test_desi_dr2_has_its_published_best_fit():
    # Ω_m = 0.2975, h r_d = 101.54 Mpc and χ² = 10.2 on 13 points: arXiv:2503.14738.
    omegam, H0 = (
        each.ravel() for each in np.meshgrid(np.linspace(0.29, 0.305, 61), np.linspace(67, 70, 301))
    )
    p = {"ombh2": np.full(len(H0), 0.0222), "omch2": omegam * (H0 / 100) ** 2 - 0.0222 - 0.000645, "H0": H0}
    fit = -2 * ct.load_dataset("desi_dr2").log_likelihood(p)
    best = fit.argmin()
    assert fit[best] == pytest.approx(10.25, abs=0.06)
    assert omegam[best] == pytest.approx(0.2975, abs=0.001)
    assert H0[best] / 100 * EmulatedTheory().sound_horizon(p)[best] == pytest.approx(101.54, abs=0.1)


def test_sdss_dr16(fake_files, worlds):
    rng = np.random.default_rng(5)

    def ratios(z, kind):
        return np.array([ratio(world, z, kind) for world in worlds])

    def save(name, table):
        fake_files(f"bao_data/sdss_{name}.txt", lambda path: np.savetxt(path, table))

    def skewed(x):
        return x**2 * (1 + 0.3 * np.tanh(x))

    expected = ((153.9 / 149.8 / ratios(0.106, "DV") - 0.336) / 0.015) ** 2
    for means, redshifts in {
        "sdss_DR12_LRG_BAO_DMDH.dat": (0.38, 0.51),
        "sdss_DR16_LRG_BAO_DMDH.dat": (0.698,),
        "sdss_DR16_QSO_BAO_DMDH.txt": (1.48,),
    }.items():
        wanted = [(z, kind) for z in redshifts for kind in ("DM", "DH")]
        expected += fake_ratios(fake_files, worlds, means, f"{means[:-4]}_covtot.txt", wanted, rng)

    save("MGS_prob", skewed((np.linspace(0.8005, 1.1985, 399) - 1.04) / 0.04))
    expected += skewed((ratios(0.15, "DV") / 4.29720761 - 1.04) / 0.04)
    nodes = np.linspace(15, 22, 200)
    save("DR16_ELG_BAO_DVtable", np.column_stack([nodes, np.exp(-skewed((nodes - 18.3) / 0.6) / 2)]))
    expected += skewed((ratios(0.845, "DV") - 18.3) / 0.6)

    grid = np.reshape(np.meshgrid(np.linspace(31, 47, 50), np.linspace(7, 10, 40), indexing="ij"), (2, -1)).T
    for name, best in {"LYAUTO": (37.6, 8.93), "LYxQSO": (38.3, 9.08)}.items():
        density = multivariate_normal(best, [[3, -0.2], [-0.2, 0.1]])
        save(f"DR16_{name}_BAO_DMDHgrid", np.column_stack([grid, density.pdf(grid) / density.pdf(best)]))
        theory = np.column_stack([ratios(2.334, "DM"), ratios(2.334, "DH")])
        expected += 2 * (density.logpdf(best) - density.logpdf(theory))
    assert_chi2("sdss_dr16", expected, 15)


@pytest.mark.parametrize(
    ("name", "parameter", "mean", "sd"),
    [
        ("bbn", "ombh2", 0.02218, 0.00055),
        ("shoes_2018", "H0", 73.45, 1.66),
        ("shoes_2022", "H0", 73.04, 1.04),
        ("h0dn_2025", "H0", 73.50, 0.81),
    ],
)
def test_published_measurements(name, parameter, mean, sd):
    assert ct.load_dataset(name).log_likelihood({parameter: [mean, mean - 2 * sd]}) == pytest.approx([0, -2])


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("expansion", ["theta", "H0"])
def test_real_data_match_their_makers_code_in_every_model(shared, expansion, exact):
    points = json.loads((shared / "reference" / "model_loglikes.json").read_text())["points"].values()
    rows = [
        point["params"] | {"H0": point["derived"]["H0"]} | point["loglike_background"] for point in points
    ]
    table = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    p = {
        name: table[name] for name in (*COLUMNS, "theta") if name == expansion or name not in ("theta", "H0")
    }
    nearby = bao.combined(EmulatedTheory(), [bao.six_df(), bao.mgs()])(p)
    sdss = sum(values for key, values in table.items() if key.startswith("bao.sdss"))
    for name, expected in {
        "pantheon_plus": table["sn.pantheonplus"],
        "pantheon_plus_shoes": table["sn.pantheonplusshoes"],
        "des_dovekie": table["sn.desdovekie"],
        "union3": table["sn.union3"],
        "desi_dr2": table["bao.desi_dr2"],
        "sdss_dr16": np.where(np.isnan(nearby), -np.inf, sdss + nearby),  # one point is beyond MGS's table
    }.items():
        assert ct.load_dataset(name, exact=exact).log_likelihood(p) == pytest.approx(expected, abs=0.05), name
