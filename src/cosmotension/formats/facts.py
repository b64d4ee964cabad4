"""What a run's files state besides its points, and the one way in which a reader ends."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.calling import LOG_ZERO
from cosmotension.core.distributions import Distribution, Uniform
from cosmotension.core.estimate import Estimate
from cosmotension.core.notes import Note
from cosmotension.core.prior import Prior
from cosmotension.core.prior_record import PriorRecord
from cosmotension.core.problem import DataRecord, Problem
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.samples import Source, Stored
from cosmotension.runs.weighted import WeightedRun


@dataclass(kw_only=True)
class Facts:
    """Gathered as a reader goes through the files. The fields are those of `RunInfo` and its problem."""

    names: tuple[str, ...] = ()
    sampled: tuple[str, ...] | None = None
    labels: dict[str, str] = field(default_factory=dict)
    scales: dict[str, float] = field(default_factory=dict)
    """What a parameter's stored values must be multiplied by."""
    distributions: dict[str, Distribution] = field(default_factory=dict)
    limits_only: bool = False
    unstated: str = ""
    allowed_fraction: Estimate | None = None
    fixed: dict[str, float] = field(default_factory=dict)
    data: dict[str, str] = field(default_factory=dict)
    """Each likelihood's name, and its options."""
    program: str = ""
    renames: dict[str, tuple[str, ...]] = field(default_factory=dict)
    log_z: Estimate | None = None
    best_log_l: float | None = None
    from_nested_sampler: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    warnings: list[Note] = field(default_factory=list)

    def warn(self, code: str, text: str) -> None:
        """Add a warning."""
        self.warnings.append(Note(code, text))

    def number_columns(self, count: int) -> None:
        """Call the parameters `p0`, `p1` and so on."""
        self.names = tuple(f"p{i}" for i in range(count))

    def set_limits(self, limits: Mapping[str, tuple[float | None, ...]]) -> None:
        """Take the prior as uniform between the limits of each sampled parameter that has both.

        Equal limits fix a parameter.
        """
        for name, (low, high) in limits.items():
            if low is None or high is None:
                continue
            if low == high and name not in self.names:
                self.fixed[name] = low
            elif name in (self.sampled or ()) and -math.inf < low < high < math.inf:
                self.distributions[name] = Uniform(low, high)
                self.limits_only = True
            elif self.sampled and -math.inf < low < high < math.inf:
                why = "is derived" if name in self.names else "has no column"
                self.unstated = f"limits on {name}, which {why}"

    def set_evidence(self, value: float | None, error: float | None = None) -> None:
        """Record a logged evidence, unless it is log-zero or the denormal number of unset memory."""
        if value is not None and (value == 0 or sys.float_info.min < abs(value) < -LOG_ZERO):
            has_error = error is not None and 0 < error < math.inf
            self.log_z = Estimate(float(value), float(error) if error and has_error else None)

    def info(self) -> RunInfo:
        """The facts as a run keeps them."""
        prior = PriorRecord(
            stated=Prior(self.distributions) if self.distributions else None,
            limits_only=self.limits_only,
            sampled=self.sampled,
            unstated=self.unstated,
            allowed_fraction=self.allowed_fraction,
        )
        data = tuple(DataRecord(name, settings=options) for name, options in self.data.items())
        return RunInfo(
            program=self.program,
            renames=dict(self.renames),
            problem=Problem(prior=prior, data=data, fixed=dict(self.fixed)),
            best_log_l=self.best_log_l,
            labels={name: label for name, label in self.labels.items() if label and name in self.names},
            logged_log_z=self.log_z,
            from_nested_sampler=self.from_nested_sampler,
            settings=dict(self.settings),
            warnings=tuple(self.warnings),
        )

    def weighted_run(
        self, log_l: Floats, weights: Floats | None, samples: Source, chain: Ints | None = None
    ) -> WeightedRun:
        """Independent points; or with each row's `chain`, Markov chains, whose burn-in `read` then cuts."""
        if chain is not None:  # a chain may start outside the prior
            weights = np.where(log_l > LOG_ZERO, 1.0 if weights is None else weights, 0)
        return WeightedRun(
            log_l=log_l,
            weights=weights,
            samples=self._unscaled(samples),
            names=self.names,
            info=self.info(),
            chain=chain,
            independent=chain is None,
        )

    def nested_run(self, log_l: Floats, births: Floats, samples: Source) -> NestedRun:
        """Dead and live points, with the contours on which they were born."""
        samples = self._unscaled(samples)
        return NestedRun(log_l=log_l, log_l_birth=births, samples=samples, names=self.names, info=self.info())

    def counted_run(self, log_l: Floats, nlive: Floats | Ints | int, samples: Source) -> NestedRun:
        """Dead and live points with no births, but with the live count at each death."""
        samples = self._unscaled(samples)
        return NestedRun.from_live_counts(
            log_l=log_l, nlive=nlive, samples=samples, names=self.names, info=self.info()
        )

    def _unscaled(self, samples: Source) -> Source:
        if not self.scales or not isinstance(samples, Stored):
            return samples
        scales = [self.scales.get(name, 1.0) for name in self.names]
        scale_of = dict(zip(samples.columns, scales, strict=True))
        return Stored(
            lambda columns, rows: samples.read(columns, rows) * [scale_of[i] for i in columns],
            samples.columns,
        )
