"""One name for a parameter in two units, such as H0 and h."""

import math
from collections.abc import Sequence
from itertools import permutations

from cosmotension.core.errors import InputError
from cosmotension.core.quantities import is_generic
from cosmotension.tension.marginals import Marginal, common_columns
from cosmotension.tension.tuning import CLEARLY, UNIT_MISMATCH


def refuse_other_units(marginals: Sequence[Marginal]) -> None:
    """Refuse a parameter whose mean and spread in one run are about 100 or more times those in another."""
    for large, small in permutations(marginals, 2):
        ours, theirs = large.run.prior, small.run.prior
        one_prior = ours.distributions.keys() & theirs.distributions.keys()
        one_prior -= set(ours.differing_distributions(theirs))
        for name in common_columns([large, small]):
            if (
                is_generic(name)
                or name in one_prior
                or not (large.may_sample(name) or small.may_sample(name))
            ):
                continue
            (mean, sd), (other_mean, other_sd) = large.mean_and_sd(name), small.mean_and_sd(name)
            if abs(other_mean) < CLEARLY * other_sd or mean * other_mean <= 0:
                continue
            decades = math.log10(mean / other_mean)
            power = round(decades)
            if power >= 2 and abs(decades - power) < UNIT_MISMATCH and sd > 10 ** (power - 1.5) * other_sd:
                raise InputError(
                    f"{name} is about {mean:.3g} in {large.label} and {other_mean:.3g} in {small.label}, so "
                    "they seem to use different units. Put them in one with `define`, as in "
                    f"--define '{small.label}:{name}=1e{power}*{name}' "
                    f"or '{large.label}:{name}=1e-{power}*{name}', "
                    "or mend a number that you typed."
                )
