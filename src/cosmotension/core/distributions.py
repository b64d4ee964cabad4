"""One-dimensional priors."""

import math
from dataclasses import astuple, dataclass, fields
from typing import Any, Protocol

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError


class Distribution(Protocol):
    """Anything with an inverse CDF, such as a frozen `scipy.stats` distribution.

    Sampling needs only `ppf`. Narrowing or reweighting a prior also needs `cdf` and `logpdf`.
    """

    def ppf(self, u: Floats, /) -> Floats: ...


def _check(distribution: object, holds: bool, rule: str) -> None:
    if not holds:
        raise InputError(f"{distribution!r} is not a proper prior: it needs {rule}.")


@dataclass(frozen=True)
class Uniform:
    low: float
    high: float

    def __post_init__(self) -> None:
        _check(self, -math.inf < self.low < self.high < math.inf, "finite limits with low < high")

    def ppf(self, u: Floats) -> Floats:
        return self.low + (self.high - self.low) * u

    def cdf(self, x: Floats) -> Floats:
        return np.clip((x - self.low) / (self.high - self.low), 0, 1)

    def logpdf(self, x: Floats) -> Floats:
        return np.where((x >= self.low) & (x <= self.high), -math.log(self.high - self.low), -np.inf)


@dataclass(frozen=True)
class LogUniform:
    low: float
    high: float

    def __post_init__(self) -> None:
        _check(self, 0 < self.low < self.high < math.inf, "finite limits with 0 < low < high")

    @property
    def _width(self) -> float:
        return math.log(self.high) - math.log(self.low)

    def ppf(self, u: Floats) -> Floats:
        return np.exp(math.log(self.low) + self._width * u)

    def cdf(self, x: Floats) -> Floats:
        return np.asarray((np.log(np.clip(x, self.low, self.high)) - math.log(self.low)) / self._width)

    def logpdf(self, x: Floats) -> Floats:
        inside = np.clip(x, self.low, self.high)
        return np.where(x == inside, -np.log(inside * self._width), -np.inf)


@dataclass(frozen=True)
class Normal:
    mean: float
    sd: float

    def __post_init__(self) -> None:
        _check(self, math.isfinite(self.mean) and 0 < self.sd < math.inf, "a finite mean and sd > 0")

    def ppf(self, u: Floats) -> Floats:
        from scipy.special import ndtri

        return np.asarray(self.mean + self.sd * ndtri(u))

    def cdf(self, x: Floats) -> Floats:
        from scipy.special import ndtr

        return np.asarray(ndtr((x - self.mean) / self.sd))

    def logpdf(self, x: Floats) -> Floats:
        return -0.5 * ((x - self.mean) / self.sd) ** 2 - math.log(self.sd * math.sqrt(2 * math.pi))


@dataclass(frozen=True)
class TruncatedNormal:
    """Normal(mean, sd) between `low` and `high`, either of which may be infinite."""

    mean: float
    sd: float
    low: float
    high: float

    def __post_init__(self) -> None:
        Normal(self.mean, self.sd)
        _check(self, self.low < self.high and self._tails()[2] != 0, "low < high, within 37 sd of the mean")

    def _tails(self) -> tuple[float, float, float]:
        """(sign, Φ at low, Φ at high − Φ at low), mirrored above the mean, where Φ would round to 1."""
        sign = -1.0 if self.low > self.mean else 1.0
        low, high = (
            math.erfc(sign * (self.mean - x) / (self.sd * 2**0.5)) / 2 for x in (self.low, self.high)
        )
        return sign, low, high - low

    def ppf(self, u: Floats) -> Floats:
        sign, start, mass = self._tails()
        return np.clip(self.mean + sign * Normal(0, self.sd).ppf(start + mass * u), self.low, self.high)

    def cdf(self, x: Floats) -> Floats:
        sign, start, mass = self._tails()
        return np.clip((Normal(0, self.sd).cdf(sign * (x - self.mean)) - start) / mass, 0, 1)

    def logpdf(self, x: Floats) -> Floats:
        density = Normal(self.mean, self.sd).logpdf(x) - math.log(abs(self._tails()[2]))
        return np.where((x >= self.low) & (x <= self.high), density, -np.inf)


@dataclass(frozen=True)
class Tabulated:
    """What a file keeps of a user's own distribution: its quantiles at even steps in probability."""

    quantiles: tuple[float, ...]

    @classmethod
    def of(cls, distribution: Distribution) -> "Tabulated":
        u = np.linspace(0, 1, 1025).clip(1e-12, 1 - 1e-12)
        return cls(tuple(np.asarray(distribution.ppf(u), dtype=float).tolist()))

    def ppf(self, u: Floats) -> Floats:
        return np.interp(u, np.linspace(0, 1, len(self.quantiles)), self.quantiles)

    def cdf(self, x: Floats) -> Floats:
        return np.interp(x, self.quantiles, np.linspace(0, 1, len(self.quantiles)))

    def __repr__(self) -> str:
        return f"Tabulated({self.quantiles[0]:g} to {self.quantiles[-1]:g})"


KINDS = {
    "uniform": Uniform,
    "loguniform": LogUniform,
    "normal": Normal,
    "truncated_normal": TruncatedNormal,
    "tabulated": Tabulated,
}


def describe(distribution: Distribution) -> dict[str, list[float]]:
    """A distribution as plain data, spelt as in a study file: `{"normal": [70, 5]}`."""
    for name, kind in KINDS.items():
        if type(distribution) is kind:
            arguments: Any = distribution
            return {name: np.array(astuple(arguments), dtype=float).ravel().tolist()}
    return describe(Tabulated.of(distribution))


def from_description(description: dict[str, list[float]]) -> Distribution:
    """The inverse of `describe`."""
    ((name, arguments),) = description.items()
    if name == "tabulated":
        return Tabulated(tuple(arguments))
    expected = [field.name for field in fields(KINDS[name])]
    if len(arguments) != len(expected):
        raise InputError(f"{name} takes [{', '.join(expected)}], not {arguments}.")
    distribution: Distribution = KINDS[name](*arguments)
    return distribution
