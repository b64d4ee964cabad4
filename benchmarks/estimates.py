"""The estimate with no joint run, against the full result."""

import os
from pathlib import Path

import cosmotension as ct
from benchmarks.common import print_table
from tests.tension.problems import CUT, SKEWED, Grid

REAL = {
    "DESI × SDSS": ("polychord/desi_sdss", "DESI", "SDSS", "DESI_SDSS", "p0 p1 p2 p3 p4"),
    "Planck 2018 × DES Y1": ("getdist/planck18_desy1", "Planck18TTTEEE", "DES", "Planck18TTTEEE_DES", ""),
    "Planck × BAO": (
        "polychord/planck_bao",
        *("Planck_chains", "BAO_chains", "Planck_bao_chains"),
        "p0 p1 p2 p3 p4 p5",
    ),
    "DES supernovae × BAO": (
        "cosmosis/nautilus",
        *(f"{name}_lcdm_nautilus.txt" for name in ("dovekie", "bao", "dovekie_bao")),
        "",
    ),
    "DES supernovae × Planck": (
        "cosmosis/polychord",
        *(f"flcdm_{name}.txt" for name in ("SN", "planck", "SN+planck")),
        "",
    ),
    "Two 21-cm experiments": ("polychord/21cm", "exp1", "exp2_0.15", "joint_0.15", "p0 p1 p2"),
}


def simulated():
    for name, problem in (SKEWED | CUT).items():
        grid = Grid(*problem)
        estimate = ct.compare(*grid.runs()[:2])
        yield name, f"{grid.sigma:.2f}", estimate.sigma, f"{estimate.sigma.value - grid.sigma:+z.2f}"


def real(chains):
    for name, (folder, *roots, params) in REAL.items():
        a, b, ab = (ct.read(chains / folder / root) for root in roots)
        full, estimate = ct.compare(a, b, joint=ab), ct.compare(a, b, params=params.split())
        yield name, full.sigma, estimate.sigma, full.d, estimate.d, f"{estimate.non_gaussianity:.2f}"


if __name__ == "__main__":
    print("Simulated posteriors, of 10,000 samples each. The full result is by quadrature.")
    print_table(["Posteriors", "Full σ", "Estimated σ", "Difference"], simulated())
    if data := os.environ.get("COSMOTENSION_TEST_DATA"):
        print("Public chains. The full result is from their joint run.")
        header = ["Chains", "Full σ", "Estimated σ", "Full d", "Estimated d", "Nats from Gaussian"]
        print_table(header, real(Path(data) / "data" / "chains"))
