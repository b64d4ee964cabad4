"""The parameters that runs share, and the prior on each: as stated, or as a nested run's points show it."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from cosmotension.core.distributions import Distribution, Normal, Periodic, Uniform, cdf
from cosmotension.core.moments import kolmogorov_p
from cosmotension.core.quantities import is_generic
from cosmotension.runs.nested import NestedRun
from cosmotension.tension.calibration import tuning
from cosmotension.tension.calibration.result import CannotCalibrate
from cosmotension.tension.common_prior import is_derived
from cosmotension.tension.marginals import Marginal
from cosmotension.tension.prior_points import prior_points
from cosmotension.tension.tuning import MAX_PARAMETERS


def shared_priors(separate: Sequence[Marginal], joint: Marginal, rng: Generator) -> dict[str, Distribution]:
    """The prior on each parameter that two or more of the separate runs vary."""
    every = (*separate, joint)
    varied = dict.fromkeys(name for each in separate for name in each.usable)
    shared = [name for name in varied if sum(name in each.usable for each in separate) > 1]
    names = [
        name for name in shared if any(name in each.run and not is_derived(each.run, name) for each in every)
    ]
    numbered = any(map(is_generic, names)) and len({each.run.names for each in every}) > 1
    if not names or numbered or not set(names) <= set(joint.usable):
        raise CannotCalibrate("the runs do not show which parameters they share")
    if len(names) > MAX_PARAMETERS:
        raise CannotCalibrate(f"the runs share over {MAX_PARAMETERS} parameters")

    stated = {name: prior for each in every for name, prior in each.run.prior.distributions.items()}
    for name in names:
        if any(is_derived(each.run, name) for each in every):
            raise CannotCalibrate(f"{name} is sampled in one run and derived in another")
        if isinstance(stated.get(name), Periodic):
            raise CannotCalibrate(f"{name} is periodic")
    return {name: stated.get(name) or _as_sampled(every, name, rng) for name in names}


def _as_sampled(marginals: Sequence[Marginal], name: str, rng: Generator) -> Distribution:
    """The uniform or Gaussian prior that a nested run's first points were drawn from."""
    runs = [each.loaded for each in marginals if name in each.usable]
    for run in (run for run in runs if isinstance(run, NestedRun)):
        points = prior_points(run, [name], rng)
        values = np.concatenate([each[name] for each in runs])
        if points.sd[0] > 0 and np.isfinite(values).all():
            for prior in Uniform(values.min(), values.max()), Normal(points.mean[0], points.sd[0]):
                if kolmogorov_p(cdf(prior, points.values[:, 0]), points.weights) > tuning.PRIOR_FITS:
                    return prior
    raise CannotCalibrate(f"the runs do not state the prior on {name}")
