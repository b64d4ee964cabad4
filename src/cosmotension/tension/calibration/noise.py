"""The mocks' noise, drawn so that many of them are in tension, with weights that undo that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cosmotension.core.arrays import Floats
from cosmotension.tension.calibration import tuning

_NEGLIGIBLE = 0.02


def unabsorbed(hat: Floats) -> Floats:
    """The matrix U for which ⟨log L⟩ = −ε·U·ε/2 + constant, in a linear problem with noise ε.

    `hat` is the covariance of the residuals over the posterior: the share of ε that the fit absorbs.
    """
    shares, axes = np.linalg.eigh(hat)
    return np.asarray((axes * (1 - shares.clip(0, 1)) ** 2) @ axes.T)


@dataclass(frozen=True)
class Tilt:
    """A Gaussian whose `variances` along some `axes` (columns) are above 1."""

    axes: Floats
    variances: Floats

    @classmethod
    def toward(cls, form: Floats) -> "Tilt":
        """Noise ε for which ε·form·ε, which is about −2 log S, is typically far into its tail."""
        strengths, axes = np.linalg.eigh(form)
        if strengths[-1] <= 0:
            return cls(axes[:, :0], strengths[:0])
        strengths = strengths / strengths[-1]
        axes, strengths = axes[:, strengths > _NEGLIGIBLE], strengths[strengths > _NEGLIGIBLE]
        variances = 1 / (1 - np.outer(np.linspace(0, 0.99, 200), strengths))
        # An exponential tilt is centred where the tail's probability is about exp(−divergence).
        divergence = (variances - 1 - np.log(variances)).sum(axis=1) / 2
        wanted = (tuning.TILTED_TO_SIGMA**2 - 1) / 2 - math.log(tuning.TILTED_TO_SIGMA)
        return cls(axes, variances[np.abs(divergence - wanted).argmin()])

    def apply(self, noise: Floats) -> Floats:
        """Unit noise, widened."""
        return np.asarray(noise + (noise @ self.axes * (np.sqrt(self.variances) - 1)) @ self.axes.T)

    def density_ratio(self, noise: Floats) -> Floats:
        """This density over that of unit noise."""
        exponent = np.square(noise @ self.axes) @ (1 - 1 / self.variances) - np.log(self.variances).sum()
        return np.asarray(np.exp(exponent / 2))


def tilted_noise(forms: Sequence[Floats], size: int, rng: Generator) -> tuple[Floats, Floats]:
    """Noise (size, k), and weights that sum to 1. Half is plain, and the rest is tilted toward each form."""
    tilts = [Tilt.toward(form) for form in forms]
    noise = rng.standard_normal((size, len(forms[0])))
    tilted = np.arange(1, size, 2)
    for i, tilt in enumerate(tilts):
        rows = tilted[i :: len(tilts)]
        noise[rows] = tilt.apply(noise[rows])
    weights = 1 / (1 + np.mean([tilt.density_ratio(noise) for tilt in tilts], axis=0))
    return noise, weights / weights.sum()
