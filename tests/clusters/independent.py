"""Mocks that share no code with the package: a halo from colossus, and random fields from CAMB."""

from functools import cache

import numpy as np
from colossus.cosmology import cosmology
from colossus.halo import profile_nfw
from scipy import fft

RA, DEC = 150.0, 0.0
H, OMEGA_M = 0.7, 0.3
AMPLITUDE = 1.940e-9  # for σ8 = 0.81
HUBBLE_DISTANCE = 2997.92458 / H
ARCMIN = np.pi / 10800
PLANES = np.array([0.005, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.1, 1.5, 2.2])  # their edges, in redshift


@cache
def world():
    options = {"Ob0": 0.047, "sigma8": 0.81, "ns": 0.965, "relspecies": False, "persistence": ""}
    return cosmology.setCosmology("mock", flat=True, H0=100 * H, Om0=OMEGA_M, **options)


def distance(z):
    """Comoving, in Mpc."""
    grid = np.linspace(0, 12, 2401)
    inverse_rate = 1 / np.sqrt(OMEGA_M * (1 + (grid[1:] + grid[:-1]) / 2) ** 3 + 1 - OMEGA_M)
    return HUBBLE_DISTANCE * np.interp(z, grid, np.append(0, np.cumsum(inverse_rate * np.diff(grid))))


def halo_shear(redshift, log10_mass, concentration, radius, z):
    """The convergence and tangential shear at radii in arcmin, of sources at z."""
    cosmology.setCurrent(world())
    halo = profile_nfw.NFWProfile(M=10**log10_mass * H, c=concentration, z=redshift, mdef="200c")
    lens = distance(redshift) / (1 + redshift)
    per_sigma = lens * (1 - distance(redshift) / distance(z)).clip(0) / 1.6629e18 * 1e6 * H  # kpc² h / M☉
    r = radius * ARCMIN * lens * 1000 * H
    nodes = np.geomspace(r.min(), r.max(), 300)
    return [per_sigma * np.interp(r, nodes, each(nodes)) for each in (halo.surfaceDensity, halo.deltaSigma)]


@cache
def matter_power():
    import camb

    densities = {"ombh2": 0.047 * H**2, "omch2": (OMEGA_M - 0.047) * H**2, "mnu": 0}
    parameters = camb.set_params(H0=100 * H, **densities, As=AMPLITUDE, ns=0.965, halofit_version="takahashi")
    options = {
        "zmax": 2.5,
        "nz_step": 20,
        "kmax": 20,
        "extrap_kmax": 1e5,
        "hubble_units": False,
        "k_hunit": False,
    }
    return camb.get_matter_power_interpolator(parameters, **options)


@cache
def plane_amplitudes(pixels, side):
    """For each plane: its distance, and what turns white noise into its shear's Fourier modes."""
    ell = 2 * np.pi * fft.fftfreq(pixels, side * ARCMIN / pixels)
    vector, nodes = ell[:, None] + 1j * ell, np.geomspace(1, 1e6, 200)
    planes = []
    for edges in np.linspace(PLANES[:-1], PLANES[1:], 6).T:
        z, widths = (edges[1:] + edges[:-1]) / 2, np.diff(distance(edges))
        power = sum(
            width
            * (1.5 * OMEGA_M * (1 + at) / HUBBLE_DISTANCE**2) ** 2
            * matter_power().P(at, nodes / distance(at))
            for at, width in zip(z, widths, strict=True)
        )
        modes = np.sqrt(np.interp(abs(vector), nodes, power, left=0)) * pixels / (side * ARCMIN)
        planes.append((distance(z).mean(), (modes * np.exp(2j * np.angle(vector))).astype(np.complex64)))
    return planes


def structure_shear(position, z, reach, rng, pixels=512):
    """The complex shear from Gaussian lens planes, at positions x + iy within `reach` arcmin."""
    side = 6 * reach
    x, y = (np.round(each * pixels / side).astype(int) for each in (position.real, position.imag))
    shear = np.zeros(len(z), complex)
    for plane_distance, amplitude in plane_amplitudes(pixels, side):
        field = fft.ifft2(amplitude * fft.fft2(rng.standard_normal((pixels, pixels), np.float32)))
        shear += (1 - plane_distance / distance(z)).clip(0) * field[x, y]
    return shear


def sources(redshift, log10_mass, concentration, galaxies, rng, structure=False):
    """Columns of positions and redshifts from 0.3 to 3 Mpc, and each galaxy's reduced shear."""
    reach = float(3 * (1 + redshift) / distance(redshift) / ARCMIN)
    radius = reach * np.sqrt(rng.uniform(0.01, 1, galaxies))
    position = radius * np.exp(2j * np.pi * rng.random(galaxies))  # x points west
    z = 0.35 + rng.gamma(3, 0.22, galaxies)
    kappa, gamma = halo_shear(redshift, log10_mass, concentration, radius, z)
    shear = -gamma * (position / radius) ** 2 + (structure_shear(position, z, reach, rng) if structure else 0)
    return {"ra": RA - position.real / 60, "dec": DEC + position.imag / 60, "z": z}, shear / (1 - kappa)


def lensed(intrinsic, g):
    """ε, for |g| < 1."""
    return (intrinsic + g) / (1 + g.conj() * intrinsic)


def gaussian(sd, size, rng):
    return sd * (rng.standard_normal(size) + 1j * rng.standard_normal(size))


def intrinsic_shapes(size, rng, sd=0.26):
    shapes = gaussian(sd, 2 * size, rng)
    return shapes[abs(shapes) < 1][:size]
