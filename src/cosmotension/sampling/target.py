"""The problem as the sampler sees it: coordinates z in which the prior is a unit Gaussian."""

from collections.abc import Callable, Collection

import numpy as np
from scipy.special import ndtr

from cosmotension.model.arrays import Bools, Floats
from cosmotension.model.distributions import Normal, Uniform
from cosmotension.model.errors import InputError
from cosmotension.model.prior import Prior

OVERSAMPLING = 8  # values of the fast parameters for each value of the slow ones


class Target:
    """log L as a function of z, whose slow parameters come first. It counts the calls."""

    def __init__(self, prior: Prior, likelihood: Callable[[Floats], Floats], fast: Collection[str]) -> None:
        self.prior, self._likelihood = prior, likelihood
        self.dimensions = len(prior.names)
        self.slow = self.dimensions - len(fast) or self.dimensions
        self.repeats = OVERSAMPLING if self.slow < self.dimensions else 1
        self.calls = 0
        self._column = np.argsort(np.argsort([name in fast for name in prior.names], kind="stable"))
        # Uniform and normal parameters are linear in Φ(z) and in z, so all are mapped at once.
        self._offset, self._scale = np.zeros(self.dimensions), np.ones(self.dimensions)
        self._normal, self._others = [], []
        for i, each in enumerate(prior.distributions.values()):
            if type(each) is Uniform:
                self._offset[i], self._scale[i] = each.low, each.high - each.low
            elif type(each) is Normal:
                self._offset[i], self._scale[i] = each.mean, each.sd
                self._normal.append(i)
            else:
                self._others.append((i, each))

    def parameters(self, z: Floats) -> Floats:
        if self.repeats > 1:
            z = z[:, self._column]
        theta: Floats = ndtr(z).clip(1e-300, 1 - 2**-53)
        if self._normal:
            theta[:, self._normal] = z[:, self._normal]
        theta *= self._scale
        theta += self._offset
        for i, distribution in self._others:
            theta[:, i] = distribution.ppf(theta[:, i].copy())
            if np.isnan(theta[:, i]).any():
                raise InputError(f"the prior on {self.prior.names[i]!r} is not proper: its ppf returned NaN.")
        return theta

    def allows(self, z: Floats) -> Bools:
        return self.prior.allows(self.parameters(z))

    def __call__(self, z: Floats) -> Floats:
        """log L, and -inf without a call where the prior is cut."""
        log_l = np.full(len(z), -np.inf)
        if len(z):
            theta = self.parameters(z)
            allowed = self.prior.allows(theta)
            if count := int(np.count_nonzero(allowed)):
                log_l[allowed] = self._likelihood(theta if count == len(z) else theta[allowed])
                self.calls += count
        return log_l
