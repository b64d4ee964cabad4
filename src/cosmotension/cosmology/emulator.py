"""What the emulators of CAMB share: their weights, their domains, and the rule for leaving one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.errors import InputError
from cosmotension.core.parameters import Columns

MAX_OUTSIDE = 1e-3  # the share of a posterior that may lie outside an emulator's domain


@cache
def load_weights(name: str) -> dict[str, Any]:
    """An emulator's arrays, with its `camb_version` and `held_out_error`. Do not write to them."""
    with (files("cosmotension.cosmology") / "weights" / f"{name}.npz").open("rb") as file:
        return dict(np.load(file))


@dataclass(frozen=True, eq=False)
class Box:
    """A domain with limits on each of its coordinates. Points are (n, d)."""

    names: tuple[str, ...]
    low: Floats
    high: Floats

    def unit(self, x: Floats) -> Floats:
        """Coordinates that run from −1 to 1 across the box."""
        return (2 * x - (self.low + self.high)) / (self.high - self.low)

    def excess(self, x: Floats) -> Floats:
        """The distance from the box, in half-widths: 0 inside."""
        beyond = np.maximum(np.abs(self.unit(x)) - 1, 0)
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", beyond, beyond)))

    def __str__(self) -> str:
        limits = zip(self.names, self.low, self.high, strict=True)
        return ", ".join(f"{name} in [{low:g}, {high:g}]" for name, low, high in limits)


def check_domain(name: str, outside: Bools, weights: Floats, domain: object = "") -> None:
    """Refuse a posterior that the emulator cannot vouch for."""
    share = float(weights @ outside)
    if share > MAX_OUTSIDE:
        raise InputError(
            f"{share:.1%} of the posterior lies outside the domain of {name}'s emulator"
            f"{f' ({domain})' if domain else ''}, where its likelihood is not CAMB's. "
            f'Narrow the prior, or run exact CAMB: load_dataset("{name}", exact=True), '
            "or `exact = true` in a study file."
        )


@dataclass(frozen=True)
class DomainCheck:
    """`check_domain` as a dataset's `check`, from the distance `excess(p)` to the domain."""

    name: str
    excess: Callable[[Columns], Floats]
    domain: str

    def __call__(self, p: Columns, weights: Floats) -> None:
        check_domain(self.name, self.excess(p) > 0, weights, self.domain)


def monomials(x: Floats, powers: Any) -> Floats:
    """The products Π_j x_j^powers[i, j], (n, m), of points (n, d)."""
    from cosmotension.cosmology.kernels import products

    return products(np.ascontiguousarray(x.T), np.asarray(powers, dtype=np.int64)).T
