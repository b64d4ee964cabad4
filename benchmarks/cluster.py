"""The speed of the cluster likelihood and of the whole analysis."""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import command_cost, cpu_seconds, print_table
from benchmarks.xeon import XEON_STEP, step_seconds
from cosmotension.clusters.selection import select_galaxies
from cosmotension.clusters.shape_likelihoods import MarginalLikelihood
from cosmotension.lensing import BetaPopulation, Cluster, GaussianPopulation, mock_catalogue, read_catalogue

CLUSTER = Cluster(150.0, 2.0, 0.3)
GALAXIES = 5000


def likelihood_row(name, population, convention, gridded, scale):
    table = mock_catalogue(
        CLUSTER, 15, 4, galaxies=GALAXIES, population=population, noise=(0.03, 0.4), convention=convention
    )
    if gridded:
        table["pz"] = np.exp(
            -0.5 * ((np.linspace(0, 5, 101) - table["z"][:, None]) / table["z_err"][:, None]) ** 2
        )
    sources = select_galaxies(read_catalogue(table, redshift_grid=(0, 5)), CLUSTER, population=population)
    rng = np.random.default_rng(0)
    mass, c = rng.normal(15, 0.1, 200), 4 * rng.lognormal(0, 0.25, 200)
    MarginalLikelihood(select_galaxies(read_catalogue(table[:100], redshift_grid=(0, 5)), CLUSTER))(
        mass + 1, c
    )

    start = time.process_time()
    likelihood = MarginalLikelihood(sources)
    likelihood(mass, c)  # which builds the strong-shear series that these halos need
    preparation = time.process_time() - start
    single = cpu_seconds(lambda: [likelihood(mass[[k]], c[[k]]) for k in range(len(mass))]) / len(mass)
    batch = cpu_seconds(lambda: likelihood(mass, c)) / len(mass)

    # Each of the 40 innermost galaxies and 40 others, one by one, at the prior's corners and inside it.
    rows = np.argsort(sources.radius)[np.r_[:40, 40 : GALAXIES : GALAXIES // 40]]
    mass = np.append([13, 13, 16, 16], rng.uniform(14.5, 16, 12))
    c = np.append([1, 20, 1, 20], 20 ** rng.random(12))
    lenses = (CLUSTER.kappa_gamma(sources.radius[rows], *halo) for halo in zip(mass, c, strict=True))
    direct = np.column_stack([sources.direct_terms(rows, *lens) for lens in lenses])
    error = abs(likelihood.terms(0, *CLUSTER.scales(mass, c))[rows] - direct).max()
    times = (preparation * 1e3, single * 1e6, batch * 1e6)
    return [name, *(scale * each / GALAXIES for each in times), f"{error:.0e}"]


def commands(folder):
    table = Path(folder) / "mock.fits"
    mock_catalogue(CLUSTER, 15, 4, galaxies=10_000).write(table)
    yield "Mock, 10,000 galaxies with photo-z", [table, "--ra", 150, "--dec", 2, "--redshift", 0.3]
    real = Path(os.environ.get("COSMOTENSION_TEST_DATA", "")) / "data/clusters/oguri2012/shear_a1703.dat"
    if real.is_file():
        where = ["--ra", 198.771833, "--dec", 51.817389, "--redshift", 0.277, "--source-redshift", 1.1]
        yield (
            "A1703, 1′ to 15′",
            [real, *where, "--columns", "ra,dec,e1,e2,weight", "--radii", "1:15"],
        )


def main():
    scale = XEON_STEP / step_seconds()
    print(
        f"CPU time per galaxy with its own p(z), on a mock of {GALAXIES:,}, for halos near the posterior. "
        f"Times are multiplied by {scale:.2f} to carry them to the 2.8 GHz Xeon of NumCosmo's figures, "
        "by a chain of x = exp(−x). "
        "The error is the largest in any one galaxy's log L against direct evaluation, across "
        "the prior and with |g| > 1. NumCosmo 0.27 was measured on that Xeon; Spectral's figures are its "
        "authors' claim, for |g| ≤ 0.3 on a Ryzen 9900X."
    )
    cases = [
        ("Beta, ε, Gaussian photo-z", BetaPopulation(1.55, 1.55), "epsilon", False),
        ("Gaussian, χ, Gaussian photo-z", GaussianPopulation(0.35), "chi", False),
        ("Beta, χ, p(z) on 101 points", BetaPopulation(1.55, 1.55), "chi", True),
    ]
    rows = [likelihood_row(*case, scale) for case in cases]
    rows += [
        ["NumCosmo, Spectral", 121, 1.8, "–", "7e-09"],
        ["NumCosmo, Laplace, ε", "–", "73 to 91", "–", "–"],
    ]
    print_table(["Likelihood", "Preparation, ms", "One call, µs", "In a batch, µs", "Error"], rows)

    print("The whole command with all its checks, once its kernels are compiled.")
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [name, *command_cost(sys.executable, "-m", "cosmotension", "cluster", *arguments, repeats=2)]
            for name, arguments in commands(folder)
        ]
    print_table(["Catalogue", "Wall, s", "CPU, s", "Peak memory, MB"], rows)


if __name__ == "__main__":
    main()
