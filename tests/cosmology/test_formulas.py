"""Planck, BOSS and DES on made-up files, against their plain formulas on CAMB."""

from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from astropy.io import fits
from scipy.interpolate import CubicSpline
from scipy.special import jv
from scipy.stats import lognorm

import cosmotension as ct
from cosmotension.cosmology.theory.camb_settings import camb_params

camb = pytest.importorskip("camb")

POINT = {"ombh2": 0.0224, "omch2": 0.119, "H0": 68.0, "tau": 0.06, "logA": 3.05, "ns": 0.967}
CALIBRATIONS = np.array([1.0, 1.02])
C = 299792.458


@pytest.fixture(scope="module")
def world():
    params = camb_params(POINT, lmax=2508, lens_potential_accuracy=1)
    params.set_matter_power(redshifts=[2.5, 1.8, 1.3, 0.9, 0.61, 0.51, 0.38, 0.2, 0], kmax=10, silent=True)
    return camb.get_results(params)


@pytest.fixture
def save(fake_files):
    return lambda name, table: fake_files(name, lambda path: np.savetxt(path, table))


def noisy(theory, errors, rng):
    """Data, and their covariance, which has a common mode."""
    common = rng.normal(0, 0.2, len(errors))
    covariance = (np.eye(len(errors)) + np.outer(common, common)) * np.outer(errors, errors)
    return theory + np.linalg.cholesky(covariance) @ rng.normal(size=len(errors)), covariance


def log_l(residuals, covariance):
    return -residuals @ np.linalg.solve(covariance, residuals) / 2


def planck_log_l(name):
    return ct.load_dataset(name).log_likelihood(POINT | {"A_planck": CALIBRATIONS})


def spectra(world, raw):
    tt, ee, _, te = world.get_lensed_scalar_cls(2508, CMB_unit="muK", raw_cl=raw).T
    return {"TT": tt, "TE": te, "EE": ee}


def fake_bins(save, template, first_ell, count, width, rng):
    """Write plik's three files of bins, and give the function that bins a C_ℓ."""
    starts, weights = width * np.arange(count), rng.uniform(0.5, 1.5, count * width) / width
    for name, table in {"blmin": starts, "blmax": starts + width - 1, "bweight": weights}.items():
        save(template.format(name), table)
    return lambda c_ell: (c_ell[first_ell:][: len(weights)] * weights).reshape(count, width).sum(axis=1)


def fake_plik(fake_files, save, world, year, version, used, rng):
    """Write plik_lite's files, and give the log L of the first `used` bins at each calibration."""
    folder = f"planck_lite/planck{year}_plik_lite"
    binned = fake_bins(save, folder + "/{}.dat", 30, 215, 11, rng)
    tt, te, ee = map(binned, spectra(world, raw=True).values())
    theory = np.concatenate([tt, te[:199], ee[:199]])
    data, covariance = noisy(theory, 0.2 * np.concatenate([tt, np.sqrt(tt * ee)[:199], ee[:199]]), rng)
    save(f"{folder}/cl_cmb_plik_v{version}.dat", np.column_stack([0 * data, data, 0 * data]))
    record = b"head" + np.tril(covariance).tobytes() + b"tail"
    fake_files(f"{folder}/c_matrix_plik_v{version}.dat", lambda path: path.write_bytes(record))
    return np.array([log_l((theory / A**2 - data)[:used], covariance[:used, :used]) for A in CALIBRATIONS])


def test_planck_2018(fake_files, save, world):
    expected = fake_plik(fake_files, save, world, 2018, 22, 613, np.random.default_rng(0))
    power = spectra(world, raw=False)
    bins = {
        "2bins_TT": [(2, 15, 6.6, 0.1), (16, 29, 6.9, 0.06)],
        "3bins_EE": [(2, 7, -3.2, 0.3, -0.01), (8, 15, -4.9, 0.6, -0.005), (16, 29, -4.0, 0.4, -0.008)],
    }
    for name, rows in bins.items():
        save(f"planck_low/lognormal_fit_{name}.txt", rows)
        for first, last, mean, sd, *shift in rows:
            band = power[name[-2:]][first : last + 1].mean() / CALIBRATIONS**2
            expected += lognorm.logpdf(band, sd, loc=sum(shift), scale=np.exp(mean))
    assert planck_log_l("planck_2018") == pytest.approx(expected, abs=0.1)


def test_planck_2015(fake_files, save, world):
    rng, folder = np.random.default_rng(1), "planck_lite/planck2015_low_ell"
    high = fake_plik(fake_files, save, world, 2015, 18, 215, rng)
    theory = fake_bins(save, folder + "/{}_low_ell.dat", 2, 2, 14, rng)(spectra(world, raw=True)["TT"])
    data, errors = theory * [0.8, 1.1], 0.1 * theory
    save(f"{folder}/CTT_bin_low_ell_2015.dat", np.column_stack([[8.5, 22.5], data, errors]))
    low = np.array([log_l(theory / A**2 - data, np.diag(errors**2)) for A in CALIBRATIONS])
    assert planck_log_l("planck_2015_lowl") == pytest.approx(low, abs=0.02)
    tau = -(((POINT["tau"] - 0.067) / 0.022) ** 2) / 2
    assert planck_log_l("planck_2015") == pytest.approx(high + low + tau, abs=0.04)


def test_boss_dr12(save, world):
    z, horizon = np.array([0.38, 0.51, 0.61]), world.get_derived_params()["rdrag"]
    distance, rate = world.comoving_radial_distance(z), world.hubble_parameter(z)
    growth = world.get_fsigma8()[[6, 5, 4]]
    theory = np.column_stack([distance * 147.78 / horizon, rate * horizon / 147.78, growth]).ravel()
    data, covariance = noisy(theory, theory * np.tile([0.005, 0.005, 0.1], 3), np.random.default_rng(2))
    save("bao_data/sdss_DR12Consensus_final.dat", np.column_stack([np.repeat(z, 3), data]))
    save("bao_data/final_consensus_covtot_dM_Hz_fsig.txt", covariance)
    save("bao_data/sdss_MGS_prob.txt", ((np.linspace(0.8005, 1.1985, 399) - 1.06) / 0.04) ** 2)

    z = np.array([0.106, 0.15])
    six_df, mgs = (
        np.cbrt(world.comoving_radial_distance(z) ** 2 * C * z / world.hubble_parameter(z)) / horizon
    )
    nearby = ((153.9 / 149.8 / six_df - 0.336) / 0.015) ** 2 + ((mgs / 4.29720761 - 1.06) / 0.04) ** 2
    expected = log_l(theory - data, covariance) - nearby / 2
    assert ct.load_dataset("boss_dr12").log_likelihood(POINT) == pytest.approx([expected], abs=0.03)


def test_des_y1(fake_files, save, world):
    z, ell, arcmin = 0.0051 + 0.01 * np.arange(400), np.arange(2, 12_000), np.array([20.0, 45.0])
    sources = {f"src{i}": (0.45 + 0.2 * i, 0.1) for i in range(4)}
    lenses = {f"lens{i}": (0.25 + 0.13 * i, 0.05) for i in range(5)}
    nuisance = {"DES_AIA": -1.5, "DES_alphaIA": 2.0}
    nuisance |= {f"DES_m{i + 1}": 0.08 - 0.05 * i for i in range(4)} | {
        f"DES_b{i + 1}": 1.2 + 0.2 * i for i in range(5)
    }
    nuisance |= {f"DES_DzS{i + 1}": 0.06 - 0.035 * i for i in range(4)}
    nuisance |= {f"DES_DzL{i + 1}": 0.02 * i - 0.035 for i in range(5)}

    def counts(mean, sd, shift=0.0):
        return np.exp(-(((z - shift - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))

    # Each tracer's window per unit distance, as in arXiv:1708.01530.
    chi, rate = world.comoving_radial_distance(z), world.hubble_parameter(z) / C
    power = world.get_matter_power_interpolator(hubble_units=False, k_hunit=False, extrap_kmax=1e4)
    known_z, omegam = np.minimum(z, 2.5), world.Params.omegam
    growth = np.sqrt(power.P(known_z, 0 * z + 1e-3, grid=False) / power.P(0, 1e-3))
    alignment = nuisance["DES_AIA"] * 0.0134 * omegam / growth * ((1 + z) / 1.62) ** nuisance["DES_alphaIA"]
    windows = {}
    for i, (name, shape) in enumerate(sources.items(), 1):
        n = counts(*shape, nuisance[f"DES_DzS{i}"])
        efficiency = np.maximum(1 - chi[:, None] / chi, 0) @ n * 0.01
        lensing = 1.5 * omegam * (POINT["H0"] / C) ** 2 * chi * (1 + z) * efficiency
        windows[name] = (1 + nuisance[f"DES_m{i}"]) * (lensing - alignment * n * rate)
    for i, (name, shape) in enumerate(lenses.items(), 1):
        windows[name] = nuisance[f"DES_b{i}"] * counts(*shape, nuisance[f"DES_DzL{i}"]) * rate

    nodes = np.geomspace(2, ell[-1], 150)
    k = np.minimum((nodes[:, None] + 0.5) / chi, 1e4)
    limber = power.P(np.broadcast_to(known_z, k.shape), k, grid=False) * 0.01 / (rate * chi**2)
    tables, theory = [], []
    for name, order, pairs in [
        ("shear_xi_plus", 0, combinations_with_replacement(sources, 2)),
        ("shear_xi_minus", 4, combinations_with_replacement(sources, 2)),
        ("shearDensity_xi_t", 2, product(lenses, sources)),
        ("density_xi", 0, zip(lenses, lenses, strict=True)),
    ]:
        taper = np.exp(-((ell / 7000) ** 6))
        hankel = ell * taper * jv(order, ell * np.radians(arcmin / 60)[:, None]) / (2 * np.pi)
        rows = []
        for first, second in pairs:
            values = hankel @ CubicSpline(nodes, limber @ (windows[first] * windows[second]))(ell)
            theory += values.tolist()
            rows += [(first, second, 1.1 * value, theta) for value, theta in zip(values, arcmin, strict=True)]
        tables.append(fits.BinTableHDU(np.array(rows, dtype="S5,S5,f8,f8")))
        tables[-1].header["EXTNAME"] = f"data:galaxy_{name}"
    for name, shape in (sources | lenses).items():
        tables.append(
            fits.BinTableHDU(np.array(counts(*shape), dtype=[("nz", "f8")]), name=f"tracer:NZ:{name}")
        )
    covariance = fits.ImageHDU(np.diag((0.1 * np.array(theory)) ** 2), name="covariance")
    fake_files(
        "des_y1/des_y1_3x2pt_sacc_data.fits", fits.HDUList([fits.PrimaryHDU(), *tables, covariance]).writeto
    )
    save("des_y1/DES_1YR_final_theta_bins.dat", arcmin)

    # Every datum lies one error above the plain prediction. A prediction 1% off would move χ² by a fifth.
    chi2 = -2 * ct.load_dataset("des_y1", exact=True).log_likelihood(POINT | nuisance)
    assert chi2 == pytest.approx([len(theory)], rel=0.05)
