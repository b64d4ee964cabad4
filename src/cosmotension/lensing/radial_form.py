"""The one form in which every method reads a population, and how a user's density is put into it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError

MAX_PIECES = 1200
_DEGREE = 23
_TOLERANCE = 1e-9  # in log p
_NARROWEST = 1e-12
_FLOOR = 1e-290  # a density below this counts as zero, since it is about to underflow
_LEAST_MASS = 1e-200  # any less, and the floor would cut into the population
_GRID = 4096  # the fit is checked at this many even steps, so no feature as wide as one is missed

Density = Callable[[Floats], ArrayLike]


@dataclass(frozen=True, eq=False)
class RadialForm:
    """log p(r) = log_norm + powers[0] log r + powers[1] log(1 − r) − precision r²/2 + a Chebyshev part.

    The last is optional, and piecewise between `edges`, in the depth 1 − r. `series[piece, n]` holds its
    n-th derivative in r. `log_norm` and `precision` may have one value per galaxy.
    """

    log_norm: Floats
    powers: Floats
    precision: Floats = field(default_factory=lambda: np.zeros(()))
    edges: Floats = field(default_factory=lambda: np.array([0.0, 1.0]))
    series: Floats = field(default_factory=lambda: np.empty((0, 3, _DEGREE + 1)))

    def log_density(self, r: Floats, depth: Floats) -> Floats:
        """Both r and the depth are given, since each loses the other's digits at one end."""
        with np.errstate(divide="ignore"):
            total = self.log_norm - 0.5 * self.precision * r**2
            for power, base in zip(self.powers, (r, depth), strict=True):
                total = total + (power * np.log(base) if power else 0.0)
        if len(self.series):
            piece = np.searchsorted(self.edges[1:-1], depth, side="right")
            t = 2 * (depth - self.edges[piece]) / np.diff(self.edges)[piece] - 1
            total = total + chebyshev.chebval(t, np.moveaxis(self.series[piece, 0], -1, 0), tensor=False)
        return np.asarray(total)


def tabulate(density: Density) -> RadialForm:
    """Fit and normalise a density: a power law at each end, and the widest smooth pieces between."""
    powers = np.array([_end_power(density, rim=False), _end_power(density, rim=True)])

    def remainder(depth: Floats) -> Floats:
        r = np.clip(1 - depth, 2.0**-53, 1 - 2.0**-53)
        return np.asarray(_log_values(density, r) - powers[0] * np.log(r) - powers[1] * np.log1p(-r))

    nodes = chebyshev.chebpts1(_DEGREE + 1)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, _DEGREE))

    def fit(low: float, high: float) -> Floats | None:
        # Close to the rim, a user's 1 − r² or the like has lost its digits, so checks keep clear of the ends.
        start, stop = low or high * 1e-5, min(high, 1 - (1 - low) * 1e-5)
        steps = np.arange(math.ceil(start * _GRID), stop * _GRID) / _GRID
        checks = np.append(steps, np.linspace(start, stop, _DEGREE))
        values = remainder(np.append(low + (high - low) * (1 + nodes) / 2, checks))
        if np.isinf(values).any():
            return _constant(-np.inf) if np.isinf(values).all() else None
        series = to_series @ values[: len(nodes)]
        fitted = chebyshev.chebval(2 * (checks - low) / (high - low) - 1, series)
        return series if np.abs(fitted - values[len(nodes) :]).max() < _TOLERANCE else None

    pieces: list[Floats] = []
    edges, sliver = [0.0], _NARROWEST
    while (low := edges[-1]) < 1:
        if len(pieces) == MAX_PIECES:
            raise InputError(f"density needs over {MAX_PIECES} smooth pieces: smooth it, or use fewer bins")
        high, series = _widest(fit, low, sliver)
        if series is None:  # a jump, or rounding noise beside a zero: step over it, ever more boldly
            series = _constant(remainder(np.array([(low + high) / 2]))[0])
        sliver = 2 * sliver if high - low < 100 * sliver and sliver < 1e-8 else _NARROWEST
        edges.append(high)
        pieces.append(_with_derivatives(series, high - low))
    form = RadialForm(np.zeros(()), powers, edges=np.array(edges), series=np.array(pieces))
    return replace(form, log_norm=np.array(-_log_mass(form)))


def _widest(
    fit: Callable[[float, float], Floats | None], low: float, sliver: float
) -> tuple[float, Floats | None]:
    """The furthest that one series reaches from `low`, by bisection, so that pieces end at kinks."""
    if (series := fit(low, 1.0)) is not None:
        return 1.0, series
    good, bad = low, 1.0
    while bad - good > sliver:
        middle = (good + bad) / 2
        if (trial := fit(low, middle)) is None:
            bad = middle
        else:
            good, series = middle, trial
    return (bad if series is None else good), series


def _constant(value: float) -> Floats:
    return np.append(value, np.zeros(_DEGREE))


def _with_derivatives(series: Floats, width: float) -> Floats:
    varying = np.append(0.0, series[1:])
    return np.array([series, *(np.pad(chebyshev.chebder(varying, n, -2 / width), (0, n)) for n in (1, 2))])


def _log_values(density: Density, r: Floats) -> Floats:
    try:
        values = np.asarray(density(r.copy()))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"density failed on an array of radii from 0 to 1 ({error}). "
            "If it takes one radius at a time, pass np.vectorize(density, otypes=[float])"
        ) from error
    if values.dtype != np.float64 and values.dtype.kind not in "biu":
        raise InputError(f"density must return real numbers in double precision, not {values.dtype}")
    if values.shape not in ((), r.shape):
        raise InputError(f"density must return one value per radius, but gave {values.shape} for {r.shape}")
    values = np.broadcast_to(values.astype(float), r.shape)
    bad = ~(np.isfinite(values) & (values >= 0))
    if bad.any():
        raise InputError(
            f"density is {values[bad][0]:g} at r = {r[bad][0]:.9g}, but must be finite and not negative"
        )
    return np.where(values > _FLOOR, np.log(np.maximum(values, _FLOOR)), -np.inf)


def _end_power(density: Density, *, rim: bool) -> float:
    """The power of the distance from one end that the density follows there, by Richardson's rule."""
    distance = 2.0 ** -np.arange(20.0, 23.0)
    values = _log_values(density, 1 - distance if rim else distance)
    if np.isinf(values).any():
        return 0.0
    far, near = -np.diff(values) / math.log(2)
    power = float(2 * near - far)
    if power < -0.5 - 1e-7:
        raise InputError(f"density must not diverge faster than an inverse square root at r = {int(rim)}")
    return float(round(power)) if abs(power - round(power)) < 1e-7 else power


def cells(form: RadialForm, count: int) -> tuple[Floats, Floats]:
    """Edges in depth of `count` cells per piece, crowded to its ends, and the log of the mass in each."""
    x, weights = np.polynomial.legendre.leggauss(6)
    bounds = np.linspace(0, np.pi, count + 1)
    angle = bounds[:-1, None] + np.pi / count * (1 + x) / 2
    edges, masses = [], []
    for low, width in zip(form.edges, np.diff(form.edges), strict=False):
        depth = np.clip(low + width * np.sin(angle / 2) ** 2, 1e-300, 1 - 2.0**-53)
        log_weights = np.log(width * np.sin(angle) * weights * np.pi / (4 * count))
        masses.append(np.logaddexp.reduce(form.log_density(1 - depth, depth) + log_weights, axis=1))
        edges.append(low + width * np.sin(bounds[:-1] / 2) ** 2)
    return np.append(edges, 1.0), np.concatenate(masses)


def _log_mass(form: RadialForm) -> float:
    mass = float(np.logaddexp.reduce(cells(form, 2048 if len(form.series) < 50 else 128)[1]))
    if mass < math.log(_LEAST_MASS):
        raise InputError(
            f"density is zero everywhere, or its integral is under {_LEAST_MASS:g}: if so, scale it up"
        )
    return mass
