"""The two stages check each other, and a run's errors and warnings say how that went."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cosmotension.model.arrays import Floats
from cosmotension.model.errors import InputError
from cosmotension.runs.nested import NestedRun
from cosmotension.sampling.bridge import Bridge
from cosmotension.sampling.refinement import shortfall

NAMES = ("log Z", "the mean of log L", "d")
MIN_EFFECTIVE_DRAWS = 50
DISAGREEMENT = 4.5  # standard errors


class Result(NamedTuple):
    mean: Floats
    covariance: Floats


def reconcile(
    bridge: Bridge, nested: NestedRun, finished: bool, fraction: float, fraction_error: float, rng: Generator
) -> tuple[Result | None, list[str]]:
    """log Z, ⟨log L⟩ and d under the cut prior, or None if the nested stage knows them better; and warnings."""
    mean, covariance = bridge.estimate()
    if bridge.effective_draws < MIN_EFFECTIVE_DRAWS or not np.isfinite(covariance).all():
        if not finished:
            raise InputError(
                "the calls ran out before the posterior was reached. Raise max_calls or lower nlive."
            )
        return None, ["refinement failed, so these are the nested stage's results. Raise max_calls or nlive."]

    warnings = []
    stopped_short = shortfall(mean, covariance, fraction_error**2) > 1
    mean[0] -= math.log(fraction)
    covariance[0, 0] += fraction_error**2
    if stopped_short:
        errors = ", ".join(
            f"{name} to {x:.2g}" for name, x in zip(NAMES, np.diag(covariance) ** 0.5, strict=True)
        )
        warnings.append(f"refinement ran out of calls, with {errors}. Raise max_calls for smaller errors.")

    draws = nested.draws(400, rng)
    plain = np.array([draws.log_z, draws.mean_log_l, draws.d])
    gaps = mean - plain.mean(axis=1)
    scales = np.sqrt(plain.var(axis=1) + np.diag(covariance)) + 1e-6
    apart = abs(gaps) > DISAGREEMENT * scales
    if apart.any():
        worst = np.argmax(abs(gaps) / scales)
        warnings.append(
            f"the two stages disagree: {NAMES[worst]} is {mean[worst]:.2f} refined, but "
            f"{plain[worst].mean():.2f} ± {plain[worst].std():.2f} from nested sampling. "
            f"The errors are widened to match. Raise {'nlive' if finished else 'max_calls'}."
        )
        covariance += np.outer(gaps, gaps) / 4
    return Result(mean, covariance), warnings
