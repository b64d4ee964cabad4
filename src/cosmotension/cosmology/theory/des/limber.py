"""The cosmology's share of DES's correlations, from CAMB's power spectrum.

In Limber's approximation, two tracers with windows W(z) correlate as Σ_z W_i(z) W_j(z) K(z, θ), where

    K(z, θ) = Δz H / (c χ²) Σ_ℓ ℓ J_ν(ℓθ) P((ℓ + ½) / χ, z) / 2π.

No nuisance parameter enters K, so it is what the emulator stands in for.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.background import SPEED_OF_LIGHT
from cosmotension.cosmology.theory.camb_settings import each_point
from cosmotension.cosmology.theory.des.survey import Z_STEP, Survey, Z
from cosmotension.cosmology.theory.extensions import value
from cosmotension.cosmology.theory.history import transverse
from cosmotension.cosmology.theory.matter_power import Transfer

Reals = NDArray[np.floating[Any]]  # single precision from the emulator, double from CAMB

K_MAX = 15.0  # in 1/Mpc; a power law continues P beyond
L_MAX = 50_000
# The sums over ℓ are CosmoMC's. Their cut at L_MAX rings, so another choice would be another likelihood.
MULTIPOLES = np.concatenate([np.arange(2.0, 96, 4), np.geomspace(100, L_MAX, 50)])


class Tables(NamedTuple):
    """All that the likelihood needs of n cosmologies.

    geometry: (n, 3, z), of χ H0 / c; the lensing factor 3 Ω_m H0² χ (1 + z) / 2cH; and Ω_m / D(z).
        `bend` adapts the first two to curved space.
    kernels: for each probe, K as (n, function, scale): the coefficients of the theory's basis in z.
    penalty: what to add to χ², for leaving an emulator's domain.
    """

    geometry: Reals
    kernels: tuple[Reals, ...]
    penalty: Floats | float = 0.0


class TableSource(Protocol):
    """A source of `Tables`.

    nodes: the indices of `Z` at which they are given.
    bases: for each probe, functions of z, (z, function).
    span: vectors (correlation, vector) whose combinations hold every prediction.
    """

    nodes: Ints
    bases: tuple[Reals, ...]
    span: Floats

    def __call__(self, p: Columns) -> Tables: ...


def hankel_matrix(scales: Floats) -> Floats:
    """From C_ℓ at `MULTIPOLES` to correlations at `scales`, holding C_ℓ constant in narrow bands."""
    from scipy.interpolate import CubicSpline
    from scipy.special import jv

    edges = 1 + np.unique(np.exp(np.linspace(0, np.log(L_MAX), 500)).astype(int))
    ell = np.arange(edges[-1])
    bands = [np.add.reduceat(ell * jv(order, ell * theta), edges[:-1]) for order, theta in scales]
    spline = CubicSpline(MULTIPOLES, np.eye(len(MULTIPOLES)))((edges[:-1] + edges[1:] - 1) / 2)
    return np.asarray(spline.T @ np.transpose(bands) / (2 * np.pi))


class ExactTables:
    """`Tables` from CAMB."""

    def __init__(self, survey: Survey) -> None:
        self.hankel = [hankel_matrix(scales) for scales in survey.scales]
        self.nodes = np.arange(len(Z))
        self.bases: tuple[Reals, ...] = (np.eye(len(Z)),) * len(self.hankel)
        self.span = np.eye(survey.size)

    def project(self, transfer: Transfer, logA: float, ns: float, z: Floats = Z) -> Floats:
        """One cosmology's geometry, as if it were flat, and its kernels, as columns (z, 3 + scales)."""
        from scipy.interpolate import RectBivariateSpline

        k, power = transfer.power(logA, ns)
        results, c = transfer.results, SPEED_OF_LIGHT
        H0, omegam = results.Params.H0, results.Params.omegam
        chi, hubble = results.comoving_radial_distance(z), results.hubble_parameter(z)
        distance = transverse(chi, results.Params.omk * (H0 / c) ** 2)

        log_k, log_power = np.log(k), np.log(power)
        spline = RectBivariateSpline(np.log1p(transfer.redshifts), log_k, log_power)
        time, wanted = np.log1p(z)[:, None], np.log((MULTIPOLES + 0.5) / distance[:, None])
        slope = np.diff(spline(time, log_k[-2:])) / np.diff(log_k[-2:])
        limber = np.exp(spline.ev(time, wanted) + slope * np.maximum(wanted - log_k[-1], 0))
        growth = np.exp((spline(time, np.log(1e-3)) - spline(0, np.log(1e-3)))[:, 0] / 2)

        geometry = [chi * H0 / c, 1.5 * omegam * H0**2 * chi * (1 + z) / (c * hubble), omegam / growth]
        kernels = (Z_STEP * hubble / (c * distance**2))[:, None] * limber @ np.hstack(self.hankel)
        return np.column_stack([*geometry, kernels])

    def tables(self, columns: Floats) -> Tables:
        """Stacked results of `project`, taken apart."""
        geometry, *kernels = np.split(columns, np.cumsum([3, *(h.shape[1] for h in self.hankel[:-1])]), 2)
        return Tables(geometry.transpose(0, 2, 1).copy(), tuple(kernel.copy() for kernel in kernels))

    def _one(self, point: dict[str, float]) -> Floats:
        return self.project(Transfer(point, k_max=K_MAX), point["logA"], point["ns"]).ravel()

    def __call__(self, p: Columns) -> Tables:
        width = 3 + sum(h.shape[1] for h in self.hankel)
        tables = self.tables(each_point(self._one, p, len(Z) * width).reshape(-1, len(Z), width))
        bend(tables.geometry, value(p, "omk"))
        return tables


def bend(geometry: Reals, omk: Floats) -> None:
    """Put curvature into a geometry, in place.

    A lens's weight, f(χ) f(χ' − χ) / f(χ'), has flat space's form in t = f / f': it is f f' (1 − t / t').
    """
    for curved, sine, tangent in ((omk > 0, np.sinh, np.tanh), (omk < 0, np.sin, np.tan)):
        if curved.any():
            chi = geometry[curved, 0]
            angle = np.sqrt(np.abs(omk[curved, None])).astype(chi.dtype) * chi
            geometry[curved, 0] = chi * tangent(angle) / angle
            geometry[curved, 1] *= sine(2 * angle) / (2 * angle)
