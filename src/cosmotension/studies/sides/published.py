"""A published number, such as `H0=73.04+-1.04` or `H0=71.6+3.9-3.3`, as a likelihood and as a run."""

import math
import re
from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.dataset import Dataset
from cosmotension.core.distributions import Distribution, log_density, support
from cosmotension.core.errors import InputError
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior
from cosmotension.core.prior_record import PriorRecord
from cosmotension.core.problem import Problem
from cosmotension.runs.draws import Moments
from cosmotension.runs.info import RunInfo
from cosmotension.runs.noise import influence
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun

GRID_POINTS = 30_000
"""The estimate takes them for samples, and with fewer it puts the skew of unequal errors down to noise."""
GRID_REACH = 8
"""In errors, on each side."""

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_STATEMENT = re.compile(rf"(?P<name>[^=/\\]+)=(?P<value>[-+]?{_NUMBER})(?P<errors>.*)")
_ERRORS = (
    re.compile(rf"(?:\+/?-|±|\\pm)(?P<above>(?P<below>{_NUMBER}))"),
    re.compile(rf"\+(?P<above>{_NUMBER})/?-(?P<below>{_NUMBER})"),
    re.compile(rf"-(?P<below>{_NUMBER})/?\+(?P<above>{_NUMBER})"),
)


@dataclass(frozen=True)
class Published:
    """One parameter's value, with a Gaussian error on each side."""

    name: str
    value: float
    below: float
    above: float

    @staticmethod
    def is_meant(text: str) -> bool:
        """Whether text begins as a published number does."""
        return bool(_STATEMENT.fullmatch(_tidied(text)))

    @classmethod
    def parse(cls, text: str) -> "Published":
        """The number that text states."""
        statement = _STATEMENT.fullmatch(_tidied(text))
        matches = (pattern.fullmatch(statement["errors"]) for pattern in _ERRORS) if statement else ()
        errors = next(filter(None, matches), None)
        if not statement or not errors:
            raise InputError(
                f"{text!r} is neither a run nor a number with its error. Write one as "
                "H0=73.04+-1.04, or as H0=71.6+3.9-3.3. Add several errors in quadrature."
            )
        value, below, above = float(statement["value"]), float(errors["below"]), float(errors["above"])
        if not (math.isfinite(value + below + above) and min(below, above) > 1e-12 * abs(value)):
            raise InputError(f"{text!r} needs a finite value, and errors above zero.")
        return cls(statement["name"], value, below, above)

    @property
    def label(self) -> str:
        """The number as a paper would print it."""
        errors = f"± {self.above:g}" if self.above == self.below else f"+{self.above:g} −{self.below:g}"
        return f"{self.name} = {self.value:.10g} {errors}"

    @property
    def dataset(self) -> Dataset:
        """Its likelihood."""
        return Dataset(self._log_likelihood, name=self.label)

    def run(self, distribution: Distribution | None) -> Run:
        """Its posterior by quadrature, under this prior. None is a wide flat one, and gives no evidence."""
        low, high = self.value - GRID_REACH * self.below, self.value + GRID_REACH * self.above
        if distribution:
            start, stop = support(distribution)
            if not start - self.above < self.value < stop + self.below:
                raise InputError(
                    f"{self.label} lies outside the prior, {start:g} to {stop:g}. Check its units."
                )
            low, high = max(low, start), min(high, stop)
        step = (high - low) / GRID_POINTS
        grid = low + step * (np.arange(GRID_POINTS) + 0.5)
        log_l = self._log_likelihood({self.name: grid})
        log_masses = log_l + (log_density(distribution, grid) if distribution else 0) + math.log(step)
        log_z = np.logaddexp.reduce(log_masses)
        weights = np.exp(log_masses - log_z)
        averages, _ = influence(weights, log_l)
        moments = Moments(np.append(log_z, averages), np.zeros((3, 3)), has_log_z=bool(distribution))
        stated = Prior({self.name: distribution}) if distribution else None
        problem = Problem(prior=PriorRecord(stated=stated, sampled=(self.name,)), data=(self.dataset.record,))
        return WeightedRun(
            log_l=log_l,
            weights=weights,
            samples=grid,
            names=[self.name],
            info=RunInfo(label=self.label, problem=problem),
            independent=True,
            moments=moments,
        )

    def _log_likelihood(self, p: Columns) -> Floats:
        offset = p[self.name] - self.value
        return -0.5 * (offset / np.where(offset < 0, self.below, self.above)) ** 2


def _tidied(text: str) -> str:
    """Without spaces, and with a typographer's minus as a keyboard's."""
    return "".join(text.split()).replace("−", "-")
