"""Tabulate the matter power spectrum that sets the noise from structure along the line of sight."""

from pathlib import Path

import camb
import numpy as np

import cosmotension.clusters

HUBBLE, OMEGA_M, OMEGA_B, SIGMA_8, TILT = 0.7, 0.3, 0.047, 0.81, 0.965
REDSHIFTS = np.geomspace(0.002, 6, 96)
WAVENUMBERS = np.geomspace(1e-3, 1e3, 121)  # per Mpc


def solve(amplitude: float) -> camb.CAMBdata:
    parameters = camb.set_params(
        H0=100 * HUBBLE,
        ombh2=OMEGA_B * HUBBLE**2,
        omch2=(OMEGA_M - OMEGA_B) * HUBBLE**2,
        mnu=0,
        As=amplitude,
        ns=TILT,
        halofit_version="takahashi",
        WantCls=False,
    )
    parameters.set_matter_power(redshifts=[*REDSHIFTS[::-1], 0], kmax=100, nonlinear=True)
    return camb.get_results(parameters)


def main() -> None:
    trial = 2e-9
    results = solve(trial * (SIGMA_8 / solve(trial).get_sigma8_0()) ** 2)
    power = results.get_matter_power_interpolator(hubble_units=False, k_hunit=False, extrap_kmax=2e3)
    # Poisson's equation turns the density's power into that of the Laplacian of the potential.
    poisson = 1.5 * OMEGA_M * (HUBBLE / 2997.92458) ** 2 * (1 + REDSHIFTS[:, None])
    np.savez_compressed(
        Path(cosmotension.clusters.__file__).parent / "line_of_sight.npz",
        redshift=REDSHIFTS,
        distance=results.comoving_radial_distance(REDSHIFTS),
        log_k=np.log(WAVENUMBERS),
        log_power=np.log(poisson**2 * power.P(REDSHIFTS, WAVENUMBERS)).astype(np.float32),
    )


if __name__ == "__main__":
    main()
