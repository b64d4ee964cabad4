"""log L in the sampler's coordinates."""

from collections.abc import Callable

import numpy as np

from cosmotension.core.arrays import Bools, Floats
from cosmotension.sampling.space import Space


class Target:
    """It counts the likelihood's calls, and makes none where the prior is cut."""

    def __init__(self, space: Space, likelihood: Callable[[Floats], Floats], calls: int = 0) -> None:
        self.space, self._likelihood = space, likelihood
        self.calls = calls

    def __call__(self, z: Floats, wanted: Bools | None = None) -> Floats:
        """log L at the wanted points, which lie in the prior's box; -inf at the rest, and in the cut."""
        log_l = np.full(len(z), -np.inf)
        rows = np.arange(len(z)) if wanted is None else wanted.nonzero()[0]
        theta = self.space.parameters(z.take(rows, axis=0))
        if len(rows) and self.space.prior.where:
            allowed = self.space.prior.allows(theta)
            rows, theta = rows[allowed], theta[allowed]
        if len(rows):
            log_l[rows] = self._likelihood(theta)
            self.calls += len(rows)
        return log_l
