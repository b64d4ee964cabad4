import csv

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.wcs import WCS
from scipy.special import logsumexp
from scipy.stats import multivariate_t, norm

import cosmotension as ct
from cosmotension.clusters import tuning
from cosmotension.lensing import Cluster, GaussianPopulation, cluster_dataset, mock_catalogue, read_catalogue

CLUSTER = Cluster(359.98, -45.0, 0.3)
ROUND = GaussianPopulation(0.12)  # so that a small catalogue has a strong signal


def mock(log10_mass=15.0, galaxies=1200, cluster=CLUSTER, **options):
    options = {"population": ROUND, "noise": (0.05, 0.1), "photo_z_error": 0} | options
    return mock_catalogue(cluster, log10_mass, 4.0, galaxies=galaxies, **options)


def fit(table, **options):
    return ct.fit_cluster(read_catalogue(table), CLUSTER, progress=False, **options)


def codes(result):
    return {warning.code for warning in result.warnings}


@pytest.fixture(scope="module")
def clean():
    table = mock(galaxies=3000, photo_z_error=0.05, handedness="east")
    return table, fit(table)


def test_a_mock_s_mass_and_handedness_are_recovered(clean):
    _, result = clean
    assert abs(result.log10_mass.mean - 15) < 3 * result.log10_mass.sd < 0.45
    assert result.handedness[:2] == ("east", "evidence")
    assert [check.split for check in result.checks] == ["radius", "sky", "redshift"]
    assert all(check.verdict != "strong tension" for check in result.checks)
    assert result.is_detected
    assert codes(result) <= {"poor-fit", "cross-shear"}  # each is raised once in a hundred
    profile = result.shear_profile
    assert np.all(abs(profile.tangential - profile.model[1]) < 4 * profile.error)


def test_the_fit_matches_a_grid_over_the_dataset(clean):
    table, result = clean
    dataset = cluster_dataset(read_catalogue(table), CLUSTER)
    mass, log_c = np.meshgrid(np.linspace(14.2, 15.8, 81), np.log(20) * (np.arange(40) + 0.5) / 40)
    log_l = dataset.log_likelihood({"log10_mass": mass.ravel(), "concentration": np.exp(log_c).ravel()})
    no_lens = dataset.log_likelihood({"log10_mass": 1, "concentration": 4})[0]
    log_z = logsumexp(log_l) + np.log(0.02 / 3 / 40)
    assert result.log_z.value == pytest.approx(log_z, abs=0.05)
    assert result.log_bayes_factor.value == pytest.approx(log_z - no_lens, abs=0.05)
    assert result.log10_mass.mean == pytest.approx(np.exp(log_l - logsumexp(log_l)) @ mass.ravel(), abs=0.005)


def test_a_contradicted_handedness_stops_the_fit(clean):
    with pytest.raises(ct.InputError, match=r"contradicts.*--handedness east"):
        fit(clean[0], handedness="west")


@pytest.mark.parametrize(("turn", "message"), [(-1, "sign of e1"), (1j, "swapped")])
def test_turned_axes_stop_the_fit(turn, message):
    table = mock()
    e = turn * (table["e1"] + 1j * table["e2"])
    table["e1"], table["e2"] = e.real, e.imag
    with pytest.raises(ct.InputError, match=message):
        fit(table)


@pytest.mark.parametrize("north", ["each galaxy", "the centre"])
def test_near_a_pole_the_signal_tells_whose_north_the_axes_follow(north):
    polar = Cluster(40.0, 89.95, 0.3)
    table = mock(galaxies=3000, cluster=polar, handedness="east")
    if north == "the centre":  # an image taken on the equator, and given the polar field's coordinates
        table, image = mock(galaxies=3000, cluster=Cluster(40.0, 0.0, 0.3), handedness="east"), WCS(naxis=2)
        image.wcs.ctype, image.wcs.crval = ["RA---TAN", "DEC--TAN"], [40, 0]
        pixels = image.wcs_world2pix(table["ra"], table["dec"], 0)
        image.wcs.crval = [polar.ra, polar.dec]
        table["ra"], table["dec"] = image.wcs_pix2world(*pixels, 0)
    result = ct.fit_cluster(read_catalogue(table), polar, line_of_sight=False, checks=False, progress=False)
    assert abs(result.log10_mass.mean - 15) < 3 * result.log10_mass.sd < 0.45
    assert result.galaxies.north.startswith(f"at {north}")
    assert result.handedness[:2] == ("east", "evidence")


def test_a_non_detection_gives_both_handednesses():
    table = mock(log10_mass=10, galaxies=300)
    result = fit(table, source_redshift=1.0)
    assert {result.handedness.name, result.alternative.handedness.name} == {"west", "east"}
    assert not result.is_detected
    assert codes(result) >= {"handedness-undecided", "no-detection"}
    with pytest.raises(ct.InputError, match="state handedness"):
        cluster_dataset(read_catalogue(table), CLUSTER)


def test_added_members_are_flagged_by_their_numbers_and_the_concentration():
    table, options = mock(galaxies=5000, members=4), {"source_redshift": 1.0, "line_of_sight": False}
    result = fit(table, checks=False, **options)
    assert codes(result) >= {"cluster-members", "low-concentration"}
    with pytest.warns(UserWarning) as caught:
        dataset = cluster_dataset(read_catalogue(table), CLUSTER, **options)
    assert {each.message.args[0].code for each in caught} == codes(result)
    assert codes(ct.sample(dataset, ct.Prior({}), nlive=20, refine=False).stats()) >= codes(result)


def test_a_diluted_core_sets_inner_against_outer_galaxies():
    table = mock(galaxies=6000)
    radius = SkyCoord(table["ra"], table["dec"], unit="deg").separation(SkyCoord(359.98, -45, unit="deg"))
    is_member = (radius.arcmin < 2.4) & (np.arange(len(table)) % 5 > 0)
    unlensed = mock(log10_mass=8, galaxies=6000)
    for name in ("e1", "e2"):
        table[name][is_member] = unlensed[name][is_member]
    check = fit(table, source_redshift=1.0).checks[0]
    assert (check.split, check.verdict) == ("radius", "strong tension")


@pytest.mark.parametrize(
    ("limits", "is_hidden"),
    [
        ({"mass_range": (13, 14.1), "concentration_range": (1, 3)}, True),
        ({"concentration_range": (8, 20)}, False),
    ],
)
def test_a_split_names_the_prior_s_edge_only_where_that_decides_its_verdict(limits, is_hidden):
    table, lighter = mock(log10_mass=15.2, galaxies=4000), mock(log10_mass=14.2, galaxies=4000)
    table[::2] = lighter[::2]
    table["band"] = np.arange(len(table)) % 2
    options = {"method": "least_squares", "source_redshift": 1.0, "line_of_sight": False}
    check = ct.fit_cluster(read_catalogue(table, labels=["band"]), CLUSTER, **options, **limits).checks[-1]
    assert check.in_tension != is_hidden
    assert ("prior-edge" in [each.code for each in check.qualifiers]) == is_hidden


def test_a_column_split_finds_a_miscalibrated_half_and_the_null_test_a_turned_one():
    table = mock(galaxies=3000, log10_mass=15.2)
    table["band"] = np.where(np.arange(len(table)) % 2, "r", "i")
    e = np.where(table["band"] == "r", np.exp(1.2j), 1) * (table["e1"] + 1j * table["e2"])
    table["e1"], table["e2"] = e.real, e.imag
    result = ct.fit_cluster(read_catalogue(table, labels=["band"]), CLUSTER, source_redshift=1.0)
    assert (result.checks[-1].split, result.checks[-1].verdict) == ("band", "strong tension")
    assert result.cross_shear.p < 1e-3

    table["e2"] *= -1
    mirrored = fit(table, source_redshift=1.0, checks=False)
    assert mirrored.cross_shear.amplitude == pytest.approx(result.cross_shear.amplitude)
    np.testing.assert_allclose(mirrored.shear_profile.cross, result.shear_profile.cross)


def test_a_split_with_almost_no_signal_on_one_side_is_not_made():
    table = mock(galaxies=2000)
    table["rare"] = np.isin(np.arange(len(table)), np.argsort(table["dec"])[:25])
    result = ct.fit_cluster(read_catalogue(table, labels=["rare"]), CLUSTER, source_redshift=1.0)
    assert [check.split for check in result.checks] == ["radius", "sky"]
    assert "split-lopsided" in codes(result)


def test_a_field_inside_the_halo_s_radius_gives_caveats_and_its_own_radii():
    table = mock_catalogue(
        CLUSTER, 15.3, 1.0, galaxies=3000, radii=(1.2, 4), population=ROUND, noise=(0.02, 0.02)
    )
    result = fit(table, concentration_range=(3, 20), checks=False)
    assert [caveat.code for caveat in result.caveats] == ["prior-edge", "extrapolated"]
    assert result.galaxies.radii == pytest.approx((1.2, 4), abs=0.02)


def test_a_concentration_prior_is_the_flat_one_reweighted_by_the_relation(clean):
    table, flat = clean
    result = fit(table, concentration_prior="duffy08", checks=False)
    points = flat.run.posterior
    median = 5.71 * (0.7 * 10 ** points["log10_mass"] / 2e12) ** -0.084 * 1.3**-0.47  # their Table 1
    factor = np.log(20) * norm.pdf(np.log(points["concentration"]), np.log(median), 0.35)
    assert result.log_z.value - flat.log_z.value == pytest.approx(np.log(points.weights @ factor), abs=0.06)
    expected = np.average(points["concentration"], weights=points.weights * factor)
    assert result.concentration.mean == pytest.approx(expected, rel=0.03)


def test_a_free_centre_is_recovered_by_least_squares():
    table = mock(galaxies=2000, cluster=Cluster(CLUSTER.ra, CLUSTER.dec - 0.5 / 60, 0.3), radii=(0.7, 8))
    table["weight"] = 1.0
    result = fit(table, radii=(0.5, 9), free_centre=1.0, checks=False)
    for name, truth in {"log10_mass": 15, "offset_east": 0, "offset_north": -0.5}.items():
        assert abs(result.parameters[name].mean - truth) < 3.5 * result.parameters[name].sd < 0.5


def test_a_free_centre_and_population_are_recovered(monkeypatch):
    monkeypatch.setattr(tuning, "FREE_EFFECTIVE_SAMPLES", 150)
    true = Cluster(CLUSTER.ra, CLUSTER.dec + 0.4 / 60, 0.3)
    table = mock(galaxies=500, cluster=true, radii=(1, 5))
    result = fit(table, radii=(0.5, 6), free_centre=0.5, free_population=True, checks=False)
    assert not result.checks
    for name, truth in {"log10_mass": 15, "offset_east": 0, "offset_north": 0.4, "shape_sigma": 0.12}.items():
        assert abs(result.parameters[name].mean - truth) < 3.5 * result.parameters[name].sd
    assert result.parameters["offset_north"].sd < 0.2

    # The evidence, against plain importance sampling of the dataset's own likelihood and prior.
    options = {"radii": (0.5, 6), "free_centre": 0.5, "free_population": True}
    dataset, run = cluster_dataset(read_catalogue(table), CLUSTER, **options), result.run
    names = dataset.prior.names
    free = np.array([run[name] for name in names])
    q = multivariate_t(free @ run.weights, np.cov(free, aweights=run.weights), df=5, seed=0)
    points = q.rvs(1200)
    log_w = sum(dataset.prior.distributions[name].logpdf(x) for name, x in zip(names, points.T, strict=True))
    points, log_w = points[np.isfinite(log_w)], log_w[np.isfinite(log_w)]
    log_w += dataset.log_likelihood(dict(zip(names, points.T, strict=True))) - q.logpdf(points)
    assert result.log_z.value == pytest.approx(logsumexp(log_w) - np.log(1200), abs=0.25)


def test_the_cluster_is_compared_with_an_x_ray_mass():
    lensing = cluster_dataset(read_catalogue(mock(galaxies=3000)), CLUSTER, method="least_squares")
    x_ray = ct.Dataset(lambda p: -0.5 * ((p["log10_mass"] - 14.3) / 0.05) ** 2)
    prior = ct.Prior({"log10_mass": ct.Uniform(14, 15.5)})
    a, b, joint = (
        ct.sample(data, prior, nlive=100, progress=False) for data in (lensing, x_ray, [lensing, x_ray])
    )
    assert ct.compare(a, b, joint=joint).verdict == "strong tension"


# M_vir in 10¹⁴ M☉/h, by weighted least squares with CLMM on the catalogues of Oguri et al. (2012).
LEAST_SQUARES = {"a1703": (12.4, 2.5), "gho1320": (2.9, 0.7), "sdss0851": (7.1, 2.4), "sdss1050": (10.0, 2.5)}


@pytest.mark.parametrize("name", LEAST_SQUARES)
def test_real_clusters(shared, name):
    folder = shared / "data/clusters/oguri2012"
    row = next(
        row for row in csv.DictReader((folder / "clusters.csv").read_text().split()) if row["name"] == name
    )
    cluster = Cluster(float(row["ra"]), float(row["dec"]), float(row["z"]), mass_definition="vir")
    catalogue = read_catalogue(folder / f"shear_{name}.dat", columns="ra,dec,e1,e2,weight")
    result = ct.fit_cluster(catalogue, cluster, radii=(1, 15), source_redshift=1.1)
    mass, error = LEAST_SQUARES[name]
    assert 0.7 * 10 ** (result.log10_mass.mean - 14) == pytest.approx(mass, abs=2 * error)
    assert result.handedness[:2] == ("west", "evidence")
    if name == "sdss0851":
        flipped = read_catalogue({**catalogue.columns, "e2": -catalogue["e2"]})
        again = ct.fit_cluster(flipped, cluster, radii=(1, 15), source_redshift=1.1)
        assert again.handedness.name == "east"
        assert again.log10_mass.mean == pytest.approx(result.log10_mass.mean, abs=0.01)
