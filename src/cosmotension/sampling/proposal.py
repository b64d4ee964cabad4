"""The density q that both stages draw from: a mixture, bent by a flow."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from cosmotension.model.arrays import Floats
from cosmotension.sampling.flow import Flow
from cosmotension.sampling.flow_fit import fit_flow
from cosmotension.sampling.mixture import Mixture, MixtureFit


@dataclass(frozen=True)
class Proposal:
    """Methods return points with their `log_ratio`, log(π / q), where π is the prior before any cut."""

    flow: Flow | None
    mixture: Mixture
    slow: int

    def draw(self, n: int, rng: Generator, repeats: int = 1) -> tuple[Floats, Floats]:
        """Each `repeats` consecutive points share their slow parameters."""
        return self.from_latent(self.mixture.draw(n, rng, self.slow, repeats))

    def from_latent(self, y: Floats) -> tuple[Floats, Floats]:
        z, log_jacobian = self.flow.from_latent(y) if self.flow else (y, 0.0)
        return z, _log_prior(z) + log_jacobian - self.mixture.log_density(y)

    def to_latent(self, z: Floats) -> tuple[Floats, Floats]:
        y, log_jacobian = self.flow.to_latent(z) if self.flow else (z.copy(), 0.0)
        return y, _log_prior(z) + log_jacobian - self.mixture.log_density(y)

    def _latent(self, z: Floats) -> Floats:
        return self.flow.to_latent(z)[0] if self.flow else z

    def updated(self, z: Floats) -> "Proposal":
        """Follow the points with one cheap step, keeping the flow and the number of components."""
        y = self._latent(z)
        memberships = self.mixture.memberships(y)[0] if self.mixture.size > 1 else np.ones((1, len(z)))
        fit = MixtureFit(y, np.full(len(z), 1 / len(z)), self.mixture.dof)
        return Proposal(self.flow, fit.maximise(memberships), self.slow)


def fit_proposal(
    z: Floats, weights: Floats, slow: int, dof: float, splits: int, previous: Proposal | None = None
) -> Proposal:
    """Fit the flow, then the mixture, which may double `splits` times from the `previous` one."""
    weights = weights / weights.sum()
    flow = fit_flow(z, weights, slow)
    fit = MixtureFit(flow.to_latent(z)[0] if flow else z, weights, dof)
    memberships = np.ones((1, len(z)))
    if previous and previous.mixture.size > 1:
        memberships = fit.prune(previous.mixture.memberships(previous._latent(z))[0])
    for _ in range(splits):
        size, memberships = len(memberships), fit.split(memberships)
        if len(memberships) == size:
            break
        memberships = fit.polish(memberships, 3)[0]
    return Proposal(flow, fit.maximise(memberships), slow)


def _log_prior(z: Floats) -> Floats:
    return np.asarray(-0.5 * (np.einsum("ij,ij->i", z, z) + z.shape[1] * math.log(2 * math.pi)))
