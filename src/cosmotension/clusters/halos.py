"""Spherical halos, and the convergence and shear that they put on the sky."""

import math
import re
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from astropy import constants, units
from astropy.cosmology import FLRW, FlatLambdaCDM
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.special import gammainc

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError, unknown

ARCMIN = math.pi / (180 * 60)
MAX_REDSHIFT = 15.0
PROFILES = ("nfw", "einasto", "hernquist")

# Projected profiles are splines in ln(R / r_s), good to 1e-8, so a galaxy costs no transcendental function.
LOG_X_LIMIT = 14.0
LOG_X_STEP = 1 / 64


@dataclass(frozen=True, eq=False)
class Cluster:
    """A lens at a position (degrees) and redshift, and the family of halos that describes it.

    Masses are in solar masses, with no h. `mass_definition` is a multiple of the critical or mean
    density, as "200c" or "200m", or else "vir". The concentration is that radius over the scale radius.
    """

    ra: float
    dec: float
    redshift: float
    _: KW_ONLY
    profile: str = "nfw"
    mass_definition: str = "200c"
    einasto_alpha: float = 0.18
    cosmology: Any = field(default_factory=lambda: FlatLambdaCDM(H0=70, Om0=0.3), repr=False)

    def __post_init__(self) -> None:
        if not (-360 <= self.ra <= 360 and -90 <= self.dec <= 90):
            raise InputError(f"RA {self.ra}, Dec {self.dec} is not a position on the sky: give degrees.")
        if not 0.001 <= self.redshift <= 5:
            raise InputError(f"the cluster's redshift must be from 0.001 to 5, not {self.redshift}.")
        if not 0.05 <= self.einasto_alpha <= 1:
            raise InputError(f"einasto_alpha must be from 0.05 to 1, not {self.einasto_alpha}.")
        if not isinstance(self.cosmology, FLRW):
            raise InputError(f"the cosmology must be one of Astropy's, not {self.cosmology!r}.")
        if self.profile.lower() not in PROFILES:
            raise unknown("profile", self.profile, PROFILES)
        definition = re.fullmatch(r"m?(vir)(?:ial)?|m?([1-9]\d{1,3}[cm])", self.mass_definition.lower())
        if not definition:
            raise InputError(
                f"unknown mass definition {self.mass_definition!r}. Give 'vir', or an overdensity and "
                "c (critical) or m (mean), such as 200c, 500c or 200m."
            )
        vars(self).update(profile=self.profile.lower(), mass_definition=definition[1] or definition[2])

    @cached_property
    def mpc_per_arcmin(self) -> float:
        """Proper distance across the sky at the lens."""
        return float(self.cosmology.angular_diameter_distance(self.redshift).to_value("Mpc") * ARCMIN)

    @cached_property
    def overdensity(self) -> float:
        """The mean density inside the halo's radius, over the critical density."""
        omega_m = float(self.cosmology.Om(self.redshift))
        if self.mass_definition == "vir":  # Bryan & Norman (1998)
            return 18 * math.pi**2 + 82 * (omega_m - 1) - 39 * (omega_m - 1) ** 2
        return int(self.mass_definition[:-1]) * (omega_m if self.mass_definition.endswith("m") else 1)

    def efficiency(self, z: ArrayLike) -> Floats:
        """β = D_ls / D_s of sources at redshift z: zero in front of the lens."""
        behind = np.asarray(z) > self.redshift
        return np.where(behind, self._efficiency(np.log(np.maximum(z, self.redshift))), 0.0)

    def scales(self, log10_mass: ArrayLike, concentration: ArrayLike) -> tuple[Floats, Floats]:
        """ln of the scale radius in arcmin, and what multiplies `projected` to give κ and γ at β = 1."""
        mass, c = 10 ** np.asarray(log10_mass, dtype=float), np.asarray(concentration, dtype=float)
        r_s = np.cbrt(3 * mass / (4 * math.pi * self._halo_density)) / c
        surface_density = mass / (4 * math.pi * r_s**2 * self._enclosed(c))
        return np.log(r_s / self.mpc_per_arcmin), surface_density / self._critical_surface_density

    def kappa_gamma(
        self, radius: ArrayLike, log10_mass: ArrayLike, concentration: ArrayLike
    ) -> tuple[Floats, Floats]:
        """Convergence and tangential shear at β = 1, at radii in arcmin."""
        log_scale, amplitude = self.scales(log10_mass, concentration)
        log_x = np.log(np.maximum(radius, 1e-300)) - log_scale
        shape = self.projected(np.clip(log_x, -LOG_X_LIMIT, LOG_X_LIMIT))
        return amplitude * shape[..., 0], amplitude * shape[..., 1]

    def reduced_shear(
        self, radius: ArrayLike, source_redshift: ArrayLike, log10_mass: ArrayLike, concentration: ArrayLike
    ) -> Floats:
        """The tangential g = γ / (1 − κ), at radii in arcmin. The arguments broadcast."""
        kappa, gamma = self.kappa_gamma(radius, log10_mass, concentration)
        beta = self.efficiency(source_redshift)
        return beta * gamma / (1 - beta * kappa)

    @cached_property
    def projected(self) -> Any:
        """Σ and ΔΣ in units of ρ_s r_s, as a spline in ln x. The line of sight is r = x cosh u."""
        log_x = np.arange(-LOG_X_LIMIT, LOG_X_LIMIT + LOG_X_STEP / 2, LOG_X_STEP)
        x = np.exp(log_x)
        nodes, weights = np.polynomial.legendre.leggauss(16)
        u = (2 * np.arange(15)[:, None] + 1 + nodes).ravel()
        column = 2 * x[:, None] * self._density(x[:, None] * np.cosh(u)) * np.cosh(u) * np.tile(weights, 15)
        sigma = column.sum(axis=1)
        # The cylinder holds the sphere of radius x, and the caps of every shell outside it.
        mean_inside = 4 * self._enclosed(x) / x**2 + column @ (1 - np.exp(-2 * u))
        return CubicSpline(log_x, np.column_stack([sigma, np.maximum(mean_inside - sigma, 0)]))

    def _density(self, x: Floats) -> Floats:
        """ρ / ρ_s at x = r / r_s."""
        if self.profile == "einasto":
            return np.exp(-2 / self.einasto_alpha * x**self.einasto_alpha)
        return 1 / (x * (1 + x) ** (2 if self.profile == "nfw" else 3))

    def _enclosed(self, x: Floats) -> Floats:
        """∫ x² ρ / ρ_s dx."""
        if self.profile == "einasto":
            n = 1 / self.einasto_alpha
            total = n * math.gamma(3 * n) / (2 * n) ** (3 * n)
            return np.asarray(total * gammainc(3 * n, 2 * n * x**self.einasto_alpha))
        return np.log1p(x) - x / (1 + x) if self.profile == "nfw" else (x / (1 + x)) ** 2 / 2

    @cached_property
    def _halo_density(self) -> float:
        """In M☉ / Mpc³."""
        return float(
            self.overdensity * self.cosmology.critical_density(self.redshift).to_value("solMass / Mpc3")
        )

    @cached_property
    def _critical_surface_density(self) -> float:
        """Σ_crit at β = 1, in M☉ / Mpc²."""
        distance = self.mpc_per_arcmin / ARCMIN * units.Mpc
        return float((constants.c**2 / (4 * math.pi * constants.G * distance)).to_value("solMass / Mpc2"))

    @cached_property
    def _efficiency(self) -> Any:
        z = np.geomspace(self.redshift, 4 * MAX_REDSHIFT, 400)
        # In units of the Hubble distance, D_ls / D_s = S(χ_s − χ_l) / S(χ_s), with S(χ) = χ sinc(√−Ω_k χ).
        chi = (self.cosmology.comoving_distance(z) / self.cosmology.hubble_distance).to_value("")
        k = np.sqrt(complex(-self.cosmology.Ok0)) / math.pi
        between = chi - chi[0]
        return CubicSpline(np.log(z), (between * np.sinc(k * between) / (chi * np.sinc(k * chi))).real)
