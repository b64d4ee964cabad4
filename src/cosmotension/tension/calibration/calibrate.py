"""Choose a way to calibrate a comparison, and check that it can be trusted."""

from collections.abc import Sequence

from numpy.random import Generator

from cosmotension.tension.calibration.mocks import Mocks
from cosmotension.tension.calibration.null import Null
from cosmotension.tension.calibration.posteriors import calibrate_on_posteriors
from cosmotension.tension.calibration.result import Calibration, CannotCalibrate
from cosmotension.tension.calibration.simulator import CannotSimulate
from cosmotension.tension.marginals import Marginal
from cosmotension.tension.statistics import Statistics


def calibrate(marginals: Sequence[Marginal], observed: Statistics, rng: Generator) -> Calibration:
    """On mock data if the runs' data can be simulated, and otherwise on their posteriors.

    Args:
        marginals: The separate runs, and then the joint run, with their shared parameters.
        observed: The comparison's statistics.
        rng: The source of every draw.

    Raises:
        CannotCalibrate: If neither way can be trusted.
    """
    *separate, joint = (each.run for each in marginals)
    if len(separate) < 2:
        raise CannotCalibrate("correlated datasets are not simulated")
    try:
        mocks = Mocks([(separate, joint)], rng)
    except CannotSimulate as obstacle:
        try:
            return calibrate_on_posteriors(marginals, observed, rng)
        except CannotCalibrate as reason:
            raise CannotCalibrate(f"{obstacle}, and {reason}") from None
    (found,) = mocks.log_s()
    found.check(observed.log_s)
    null = Null.of(found.as_measured(observed.log_s, rng), mocks.weights, found.doubts)
    return null.calibration(observed.log_s, "mocks")
