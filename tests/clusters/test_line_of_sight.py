import numpy as np
import pytest
from scipy import fft
from scipy.stats import multivariate_normal

import cosmotension as ct
from cosmotension.clusters import Cluster, cluster_dataset, read_catalogue
from cosmotension.clusters.line_of_sight import line_of_sight_covariance
from cosmotension.clusters.selection import select_galaxies
from tests.clusters import independent

CLUSTER = Cluster(independent.RA, independent.DEC, 0.3)


def catalogue(galaxies, sd, rng, **more):
    columns, g = independent.sources(0.3, 14.7, 4, galaxies, rng)
    e = independent.lensed(independent.gaussian(sd, galaxies, rng), g)
    return read_catalogue(columns | {"e1": e.real, "e2": e.imag} | more)


def covariance_of(galaxies, weight, ring, part):
    labels, cell = np.unique(2 * ring + part, return_inverse=True)
    radius = np.bincount(cell, galaxies.radius) / np.bincount(cell)
    return cell, line_of_sight_covariance(galaxies, weight, cell, radius, labels % 2)


@pytest.mark.parametrize("split", ["sky", "redshift"])
def test_the_covariance_is_that_of_random_fields(split):
    """Exactly so: the fields' covariance between two sums of galaxies is a sum over Fourier modes."""
    galaxies = select_galaxies(catalogue(30_000, 0.1, np.random.default_rng(0)), CLUSTER)
    z, position = galaxies.catalogue["z"], -galaxies.position.conj()
    part = position.imag > 0 if split == "sky" else z > 0.9
    ring = (np.log(galaxies.radius) / 0.1).astype(int)
    cell, ours = covariance_of(galaxies, galaxies.beta, ring, part)
    sums = [(part == side) & (abs(np.log(galaxies.radius / r)) < 0.4) for side in (0, 1) for r in (3, 7)]
    cells = np.array([np.bincount(cell, each) / np.bincount(cell) > 0.5 for each in sums])

    pixels, side, theirs = 512, 110.0, np.zeros((4, 4))
    x, y = (np.round(each * pixels / side).astype(int) for each in (position.real, position.imag))
    for distance, amplitude in independent.plane_amplitudes(pixels, side):
        weight = (
            galaxies.beta
            * (1 - distance / independent.distance(z)).clip(0)
            * (position / abs(position)) ** -2
        )
        maps = np.zeros((4, pixels, pixels), np.complex64)
        for image, chosen in zip(maps, cells[:, cell], strict=True):
            np.add.at(image, (x[chosen], y[chosen]), weight[chosen])
        responses = fft.fft2(amplitude * fft.ifft2(maps)).real.reshape(4, -1)
        theirs += responses @ responses.T
    scale = np.sqrt(np.outer(theirs.diagonal(), theirs.diagonal()))
    np.testing.assert_allclose(cells @ ours @ cells.T / scale, theirs / scale, atol=0.05)


@pytest.mark.parametrize("method", ["least_squares", "exact"])
def test_the_likelihood_is_a_gaussian_in_rings_with_both_covariances(method):
    shapes = catalogue(8000, 0.05, np.random.default_rng(1), noise=np.full(8000, 0.01))
    galaxies = select_galaxies(shapes, CLUSTER, method="least_squares")
    ring = (np.log(galaxies.radius) / 0.15).astype(int)
    cell, structure = covariance_of(galaxies, galaxies.beta, ring, 0)
    covariance = structure + np.diag(np.bincount(cell, (0.05 * galaxies.beta) ** 2))
    mass, c = np.array([[14.7, 14.6, 14.8, 14.7, 14.7], [4, 4, 4, 3, 5]])
    residuals = [
        galaxies.linear_shears()[0].real - CLUSTER.reduced_shear(galaxies.radius, shapes["z"], *halo)
        for halo in zip(mass, c, strict=True)
    ]
    expected = multivariate_normal.logpdf(
        [np.bincount(cell, galaxies.beta * r) for r in residuals], cov=covariance
    )
    dataset = cluster_dataset(shapes, CLUSTER, method=method)
    found = dataset.log_likelihood({"log10_mass": mass, "concentration": c})
    np.testing.assert_allclose(found - found[0], expected - expected[0], rtol=0.15, atol=0.25)


def test_structure_widens_the_errors_unless_it_is_left_out():
    shapes = catalogue(8000, 0.1, np.random.default_rng(2))
    wide, narrow = (
        ct.fit_cluster(shapes, CLUSTER, line_of_sight=each, checks=False) for each in (True, False)
    )
    assert wide.log10_mass.sd > 1.5 * narrow.log10_mass.sd
