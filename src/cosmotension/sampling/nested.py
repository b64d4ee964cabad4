"""Nested sampling (Skilling 2006), replacing a quarter of the live points at a time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.sampling import tuning
from cosmotension.sampling.progress import Show
from cosmotension.sampling.replacement import Live, Replacer, joined
from cosmotension.sampling.target import Target


class DeadPoints(NamedTuple):
    """In order of log L, with the last live points at the end."""

    z: Floats
    log_l: Floats
    log_l_birth: Floats
    finished: bool


def nested_sampling(
    target: Target,
    z: Floats,
    log_l: Floats,
    nlive: int,
    memory: float,
    max_calls: float,
    rng: Generator,
    show: Show,
) -> DeadPoints:
    """Start from prior draws z, of which there may be more than `nlive`."""
    first = Live(z, log_l, np.full(len(z), -np.inf), family=np.arange(len(z)))
    dead, live = [first.take(log_l == -np.inf)], first.take(log_l > -np.inf)
    replacer = Replacer(target, nlive, len(z), memory, rng)
    log_x, log_z = 0.0, -math.inf
    while True:
        live = live.take(np.argsort(live.log_l, kind="stable"))
        log_l = live.log_l
        log_live_share = log_l[-1] + log_x - log_z
        finished = log_l[0] == log_l[-1] or log_live_share < math.log(tuning.LIVE_EVIDENCE)
        if finished or target.calls >= max_calls:
            every = joined(*dead, live)
            return DeadPoints(every.z, every.log_l, every.log_l_birth, bool(finished))
        if log_x < -tuning.MAX_NATS * target.space.dimensions:
            raise InputError(
                f"the likelihood still rises, past log L = {log_l[-1]:.6g}, in e^{log_x:.0f} of the prior: "
                "it diverges, or its peak is far outside the prior."
            )
        left = _nats_left(log_l, log_live_share, target.space.dimensions)
        show("Nested sampling", -log_x / (left - log_x), target.calls)

        # A plateau dies all at once (Fowlie, Handley & Su 2021), but the top one never does.
        last = min(len(log_l) // 4, np.searchsorted(log_l, log_l[-1]))
        floor = log_l[max(last, 1) - 1]
        deaths = int(np.searchsorted(log_l, floor, side="right"))
        counts = len(log_l) - np.arange(deaths)
        log_volumes = log_x + np.cumsum(np.log(counts / (counts + 1)))
        log_z = np.logaddexp.reduce(log_l[:deaths] + log_volumes - np.log(counts), initial=log_z)
        log_x = log_volumes[-1]
        dead.append(live.take(slice(deaths)))
        replacer.remember(dead[-1])
        live = live.take(slice(deaths, None))
        if len(live.z) < nlive:
            live = joined(live, replacer.draw(nlive - len(live.z), live, floor))


def _nats_left(log_l: Floats, log_live_share: float, d: int) -> float:
    """A rough guess, for the progress bar: about a Gaussian peak, the spread of log L falls as X^(2/d)."""
    spread = log_l[-1] - log_l[len(log_l) // 2]
    return float(
        d / 2 * np.log1p(spread / 2) + min(log_live_share, 2) - math.log(tuning.LIVE_EVIDENCE) + 1e-9
    )
