"""Spherical halos, and the convergence and shear that they put on the sky."""

import math
import re
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from astropy import constants, units
from astropy.cosmology import FLRW, FlatLambdaCDM
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.special import gammainc

from cosmotension.clusters import tuning
from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError, unknown

ARCMIN = math.pi / (180 * 60)
PROFILES = {"nfw": "NFW", "einasto": "Einasto", "hernquist": "Hernquist"}

# Projected profiles are splines in ln(R / r_s), good to 1e-8, so a galaxy costs no transcendental function.
_LOG_X_LIMIT = 14.0
_LOG_X_STEP = 1 / 64


@dataclass(frozen=True, eq=False)
class Cluster:
    """A lens, and the family of halos that describes it. Masses are in solar masses, with no h.

    Args:
        ra: The centre's right ascension, in degrees.
        dec: Its declination, in degrees.
        redshift: The lens's redshift.
        profile: "nfw", "einasto" or "hernquist".
        mass_definition: A multiple of the critical or mean density, as "200c" or "200m", or else "vir".
            The concentration is that radius over the scale radius.
        einasto_alpha: The shape of the Einasto profile.
        cosmology: Any of Astropy's. The default is flat, with H0 = 70 and Ω_m = 0.3.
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

    def radius(self, log10_mass: ArrayLike) -> Floats:
        """The halo's radius, in proper Mpc."""
        mass = 10 ** np.asarray(log10_mass, dtype=float)
        return np.asarray(np.cbrt(3 * mass / (4 * math.pi * self._halo_density)))

    def converted(self, definition: str, log10_mass: ArrayLike, concentration: ArrayLike) -> Floats:
        """log10 of the same halo's mass under another definition."""
        c = np.asarray(concentration, dtype=float)
        density_ratio = replace(self, mass_definition=definition).overdensity / self.overdensity
        # The mean density inside x = r / r_s falls with x, so a table of it can be read backwards.
        x = np.geomspace(1e4, 1e-4, 4000)
        wanted = density_ratio * self._enclosed(c) / c**3
        log_x = np.interp(np.log(wanted), np.log(self._enclosed(x) / x**3), np.log10(x))
        return np.asarray(np.add(log10_mass, math.log10(density_ratio) + 3 * (log_x - np.log10(c))))

    def scales(self, log10_mass: ArrayLike, concentration: ArrayLike) -> tuple[Floats, Floats]:
        """ln of the scale radius in arcmin, and what multiplies `projected` to give κ and γ at β = 1."""
        mass, c = 10 ** np.asarray(log10_mass, dtype=float), np.asarray(concentration, dtype=float)
        r_s = self.radius(log10_mass) / c
        surface_density = mass / (4 * math.pi * r_s**2 * self._enclosed(c))
        return np.log(r_s / self.mpc_per_arcmin), surface_density / self._critical_surface_density

    def kappa_gamma(
        self, radius: ArrayLike, log10_mass: ArrayLike, concentration: ArrayLike
    ) -> tuple[Floats, Floats]:
        """Convergence and tangential shear at β = 1, at radii in arcmin."""
        return self.kappa_gamma_from_scales(radius, *self.scales(log10_mass, concentration))

    def kappa_gamma_from_scales(
        self, radius: ArrayLike, log_scale: Floats, amplitude: Floats
    ) -> tuple[Floats, Floats]:
        """`kappa_gamma`, for halos that are given by their `scales`."""
        log_x = np.log(np.maximum(radius, 1e-300)) - log_scale
        shape = self.projected(np.clip(log_x, -_LOG_X_LIMIT, _LOG_X_LIMIT))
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
        log_x = np.arange(-_LOG_X_LIMIT, _LOG_X_LIMIT + _LOG_X_STEP / 2, _LOG_X_STEP)
        x = np.exp(log_x)
        nodes, weights = np.polynomial.legendre.leggauss(16)
        u = (2 * np.arange(15)[:, None] + 1 + nodes).ravel()
        column = 2 * x[:, None] * self._density(x[:, None] * np.cosh(u)) * np.cosh(u) * np.tile(weights, 15)
        sigma = column.sum(axis=1)
        # The cylinder holds the sphere of radius x, and the caps of every shell outside it.
        mean_inside = 4 * self._enclosed(x) / x**2 + column @ (1 - np.exp(-2 * u))
        return CubicSpline(log_x, np.column_stack([sigma, np.maximum(mean_inside - sigma, 0)]))

    @cached_property
    def kernel_table(self) -> tuple[Floats, float, float]:
        """`projected` for kernels: coefficients (interval, κ or γ, power), the first ln x, and the step."""
        return np.ascontiguousarray(self.projected.c.transpose(1, 2, 0)), -_LOG_X_LIMIT, _LOG_X_STEP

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
        z = np.geomspace(self.redshift, 4 * tuning.MAX_REDSHIFT, 400)
        # In units of the Hubble distance, D_ls / D_s = S(χ_s − χ_l) / S(χ_s), with S(χ) = χ sinc(√−Ω_k χ).
        chi = (self.cosmology.comoving_distance(z) / self.cosmology.hubble_distance).to_value("")
        k = np.sqrt(complex(-self.cosmology.Ok0)) / math.pi
        between = chi - chi[0]
        return CubicSpline(np.log(z), (between * np.sinc(k * between) / (chi * np.sinc(k * chi))).real)
