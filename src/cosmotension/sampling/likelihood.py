"""A user's likelihood, in whatever form, as one checked function of a batch of points."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.dataset import Dataset
from cosmotension.core.errors import InputError
from cosmotension.core.prior import Prior

LOG_ZERO = -1e29  # other samplers have taught users to return -1e30 for zero likelihood


class Likelihood:
    """log L, (n,), of points (n, d): a plain function, or the product of datasets."""

    def __init__(
        self, source: Callable[..., Any] | Sequence[Dataset], prior: Prior, vectorized: bool
    ) -> None:
        self.prior = prior
        self.function = source if callable(source) else None
        self.datasets = () if callable(source) else tuple(source)
        self.vectorized = vectorized and all(dataset.vectorized for dataset in self.datasets)
        self._pads = False

    def __call__(self, theta: Floats) -> Floats:
        n = len(theta)
        if self._pads:  # JAX compiles once for each size of batch, so it gets powers of two
            theta = theta[np.minimum(np.arange(1 << (n - 1).bit_length()), n - 1)]
        if self.function is not None:
            return self._checked("the likelihood", self._plain, theta)[:n]
        columns = self.prior.columns(np.array(theta, order="F"))  # shared, so derived ones are computed once

        def term(dataset: Dataset, points: Floats) -> Any:
            named = columns if points is theta else self.prior.columns(points)
            return dataset.function(named) if dataset.vectorized else dataset.log_likelihood(named)

        total = np.zeros(len(theta))
        for dataset in self.datasets:
            total += self._checked(f"the likelihood of {dataset.name}", partial(term, dataset), theta)
        return total[:n]

    def _plain(self, theta: Floats) -> Any:
        assert self.function is not None
        theta = np.array(theta, order="C")  # a copy, which the function may overwrite
        if self.vectorized:
            return self.function(theta)
        return [np.squeeze(self._as_array(self.function(point))) for point in theta]

    def _as_array(self, values: Any) -> Any:
        self._pads |= self.vectorized and type(values).__module__.startswith("jax")
        return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)

    def _checked(self, who: str, function: Callable[[Floats], Any], theta: Floats) -> Floats:
        try:
            values = self._as_array(function(theta))
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{who} raised {error!r} {self._culprit(function, theta)}") from error
        if values.shape != (len(theta),) or values.dtype.kind not in "fiu":
            raise InputError(
                f"{who} must return one real number a point, shape ({len(theta)},), but returned "
                f"{values.dtype} of shape {values.shape} for points in {', '.join(self.prior.names)}."
                + self._hint()
            )
        log_l: Floats = values.astype(float)
        if not log_l.max() < np.inf:
            first = np.argmin(log_l < np.inf)
            raise InputError(
                f"{who} returned {log_l[first]} at {self._name(theta[first])}. Return -inf for zero "
                "likelihood, or cut an unphysical region out of the prior with `where`."
            )
        log_l[log_l <= LOG_ZERO] = -np.inf
        return log_l

    def _culprit(self, function: Callable[[Floats], Any], theta: Floats) -> str:
        """Where the function raises, found by halving the batch."""
        batch = theta
        while len(theta) > 1:
            failing = next((half for half in np.array_split(theta, 2) if _raises(function, half)), None)
            if failing is None:
                return f"on a batch of {len(theta)} points from {self._name(theta[0])}.{self._hint()}"
            theta = failing
        return f"at {self._name(theta[0])}." + (self._hint() if np.all(theta[0] == batch[0]) else "")

    def _hint(self) -> str:
        return " If it takes one point at a time, pass vectorized=False." if self.vectorized else ""

    def _name(self, point: Floats) -> str:
        return ", ".join(f"{name}={x!r}" for name, x in zip(self.prior.names, point.tolist(), strict=True))


def _raises(function: Callable[[Floats], Any], theta: Floats) -> bool:
    try:
        function(theta.copy())
    except Exception:
        return True
    return False
