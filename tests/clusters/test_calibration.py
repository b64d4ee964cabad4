"""Catalogues as surveys calibrate them. Each galaxy has a twin of the opposite shape, to leave only bias."""

import h5py
import numpy as np
import pytest
from astropy.io import fits
from astropy.table import Table, vstack

import cosmotension as ct
from cosmotension.clusters import Cluster, cluster_dataset, read_catalogue
from tests.clusters import independent

CLUSTER, PAIRS = Cluster(independent.RA, independent.DEC, 0.3), 30_000


@pytest.fixture(scope="module")
def survey():
    """Positions and redshifts; ε; its noise; and each galaxy's response."""
    rng = np.random.default_rng(0)
    columns, g = independent.sources(0.3, 15, 4, PAIRS, rng)
    intrinsic, sd = independent.intrinsic_shapes(PAIRS, rng, 0.22), rng.uniform(0.03, 0.2, PAIRS)
    noise = independent.gaussian(sd, PAIRS, rng)
    columns = {name: np.tile(values, 2) for name, values in columns.items()}
    epsilon = independent.lensed(np.append(intrinsic, -intrinsic), np.tile(g, 2))
    return columns, epsilon, np.append(noise, -noise), np.tile(1 - 3 * sd, 2)


def table(columns, e, **more):
    return Table(columns | {"e1": e.real, "e2": e.imag} | more)


def mass_ratio(shapes, **options):
    catalogue = read_catalogue(shapes, **options)
    fit = ct.fit_cluster(catalogue, CLUSTER, checks=False)
    # A skewed posterior's mean in ln M lies about half a variance below its peak, whatever the calibration.
    pull = np.log(10) * (fit.best_fit["log10_mass"] - fit.log10_mass.mean)
    assert 0 < pull < (np.log(10) * fit.log10_mass.sd) ** 2
    return 10 ** (fit.best_fit["log10_mass"] - 15)


def test_shears_from_distortions_get_least_squares(survey):
    columns, epsilon, noise, response = survey
    chi = 2 * epsilon / (1 + abs(epsilon) ** 2)
    shears = (chi + noise) / (2 - np.mean(abs(chi) ** 2))
    assert mass_ratio(table(columns, shears, weight=response)) == pytest.approx(1, abs=0.02)


def test_shears_that_are_calibrated_under_the_survey_s_weights_keep_them(survey):
    columns, epsilon, noise, response = survey
    shears = (response * epsilon + noise) / np.average(response, weights=response**2)
    shapes = table(columns, shears, weight=response**2, noise=(1 - response) / 3)
    assert mass_ratio(shapes) == pytest.approx(1, abs=0.02)


def test_a_noisy_response_enters_as_its_weighted_mean(survey):
    columns, epsilon, noise, response = survey
    measured = response - 0.05 + 4 * noise.real
    parts = {"mcal_R11": measured + 0.1, "mcal_R22": measured - 0.1, "R11_S": 0.05 + 0 * response}
    shapes = table(columns, response * epsilon + noise, weight=response**2, **parts)
    assert mass_ratio(shapes) == pytest.approx(1, abs=0.02)


def test_biases_add_and_one_for_the_whole_catalogue_multiplies(survey):
    columns, epsilon, noise, response = survey
    biases = {
        "calib_m": response - 1 + 5 * noise.imag,
        "m_sel": 0.04 + 0 * response,
        "c2": 0.01 + 0 * response,
    }
    shapes = table(columns, 0.9 * (response + 0.04) * epsilon + noise + 0.01j, weight=response, **biases)
    assert mass_ratio(shapes, shear_bias=-0.1) == pytest.approx(1, abs=0.02)


def few(survey, rows=4000, **more):
    columns, epsilon, noise, _ = survey
    return table(columns, epsilon + noise, **more)[:rows]


@pytest.mark.parametrize(
    ("name", "value", "role"),
    [
        ("R", 0.7, "response"),
        ("mcal_R_tot", 0.7, "response"),
        ("shear_sensitivity", 0.35, "response"),
        ("one_plus_m", 0.9, "response"),
        *(
            (name, 0.7, "response")
            for name in ("R_g", "Rtot", "gauss_R", "shear_resp", "shear_cal", "P_gamma")
        ),
        ("m_lensfit", -0.1, "m"),
        ("K", -0.05, "m"),
        ("bias_mult_1", 0.02, "m"),
        ("c1_best", 0.01, "c1"),
        ("recal_weight", 12.0, "weight"),
        ("mcal_w", 0.3, "weight"),
        ("shear_ivar", 9.5, "weight"),
    ],
)
def test_an_unknown_calibration_stops_the_reader_with_advice_that_works(survey, name, value, role):
    shapes = few(survey, 100)
    shapes[name] = value
    with pytest.raises(ct.InputError, match=f"--columns {role}={name}.*--columns _={name}"):
        read_catalogue(shapes)
    assert read_catalogue(shapes, columns=f"{role}={name}")[role] == pytest.approx(value)
    assert role not in read_catalogue(shapes, columns=f"_={name}")


def test_a_response_matrix_enters_by_its_diagonal(survey):
    shapes = few(survey, 100)
    shapes["R"] = np.tile([[0.3, 0.01], [-0.01, 0.4]], (100, 1, 1))
    with pytest.raises(ct.InputError, match="--columns response=R"):
        read_catalogue(shapes)
    assert read_catalogue(shapes, columns="response=R")["response"] == pytest.approx(0.35)


def test_columns_that_cannot_calibrate_pass(survey):
    shapes = few(survey, 100)
    for name, value in {
        "R": 23.4,
        "m_i": 24.1,
        "MAGERR_r": 0.05,
        "R12": 0.01,
        "calib_flag": 1,
        "g_r": 0.6,
        "W1": 17.2,
        "r_i": 0.4,
        "EXTINCTION_R": 0.1,
        "r_mpc": 1.5,
        "re": 0.5,
        "FWHM_WORLD": 0.001,
    }.items():
        shapes[name] = value
    assert set(read_catalogue(shapes).columns) == {"ra", "dec", "z", "e1", "e2"}


@pytest.mark.parametrize(
    ("name", "value", "columns", "advice"),
    [("R11", 0.4, "m=R11", "response=R11"), ("m", 0.9, "", "response=m"), ("R11_S", 0.02, "", "m=R11_S")],
)
def test_a_response_is_not_taken_for_a_bias_nor_the_reverse(survey, name, value, columns, advice):
    shapes = few(survey, 100)
    shapes[name] = value
    with pytest.raises(ct.InputError, match=advice):
        read_catalogue(shapes, columns=columns)
    assert advice.partition("=")[0] in read_catalogue(shapes, columns=advice)


def test_one_of_metadetection_s_copies_is_data_and_the_rest_give_the_response(survey, tmp_path):
    data, copies = few(survey, 500), {}
    for label, step in {"1p": 0.01, "1m": -0.01, "noshear": 0j, "2p": 0.01j, "2m": -0.01j}.items():
        copy = copies[label] = data.copy()
        copy["e1"] += 0.7 * step.real
        copy["e2"] += 0.8 * step.imag
    extensions = [fits.BinTableHDU(copy, name=label) for label, copy in copies.items()]
    fits.HDUList([fits.PrimaryHDU(), *extensions]).writeto(tmp_path / "copies.fits")
    stacked = vstack(list(copies.values()))
    with pytest.raises(ct.InputError, match="more than once"):
        read_catalogue(stacked)
    stacked["mdet_step"] = np.repeat(list(copies), len(data))
    with h5py.File(tmp_path / "copies.h5", "w") as file:  # whose text comes back as bytes
        file.update({name: stacked[name].tolist() for name in stacked.colnames})
    for catalogue in map(read_catalogue, [stacked, tmp_path / "copies.fits", tmp_path / "copies.h5"]):
        np.testing.assert_array_equal(catalogue["e1"], data["e1"])
        assert catalogue["response"] == pytest.approx(0.75)
        assert not catalogue.warnings
    alone = read_catalogue(stacked[stacked["mdet_step"] == "noshear"])
    assert [warning.code for warning in alone.warnings] == ["response-unknown"]


def test_wide_shapes_need_a_convention_however_weak_the_signal(survey):
    columns, epsilon, noise, _ = survey
    shapes = table(columns, 2 * epsilon / (1 + abs(epsilon) ** 2) + noise)
    unlensed = shapes[:1000].copy()
    unlensed["e1"], unlensed["e2"] = unlensed["e1"][::-1].copy(), unlensed["e2"][::-1].copy()
    for entry in (ct.fit_cluster, cluster_dataset):
        for each in (shapes[:4000], unlensed):
            with pytest.raises(ct.InputError, match="--convention"):
                entry(read_catalogue(each), CLUSTER)


def test_a_few_shapes_that_may_be_wide_by_chance_get_a_caveat(survey):
    shapes, rng = few(survey, 100), np.random.default_rng(1)
    outer = np.hypot(shapes["ra"] - independent.RA, shapes["dec"] - independent.DEC).argsort()[25:]
    e = independent.gaussian(0.3, 100, rng)
    e *= 0.34 / np.sqrt(np.mean(abs(e[outer]) ** 2) / 2)
    shapes["e1"], shapes["e2"] = e.real, e.imag
    assert (
        ct.fit_cluster(read_catalogue(shapes), CLUSTER, checks=False).caveats[0].code == "convention-assumed"
    )
    with pytest.raises(ct.InputError, match="--convention"):
        cluster_dataset(read_catalogue(shapes), CLUSTER)


def test_right_ascension_in_hours(survey):
    def fit(shapes, ra=150.0):
        return ct.fit_cluster(read_catalogue(shapes), Cluster(ra, 0, 0.3), checks=False)

    shapes = few(survey)
    expected = fit(shapes).log10_mass.mean
    with pytest.raises(ct.InputError, match="in hours, give 150"):
        fit(shapes, 10.0)
    shapes["ra"] /= 15
    with pytest.raises(ct.InputError, match="degrees: 150"):
        fit(shapes, 10.0)
    guessed = fit(shapes)
    assert guessed.warnings[0].code == "ra-in-hours"
    shapes.rename_column("ra", "RA [h]")
    assert [guessed.log10_mass.mean, fit(shapes).log10_mass.mean] == pytest.approx([expected] * 2)
