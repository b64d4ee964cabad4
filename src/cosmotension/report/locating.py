"""Whether to show where a tension lies. That reads every parameter, while the verdict needs only log L."""

from cosmotension.core.errors import InputError
from cosmotension.tension.comparison import Comparison
from cosmotension.tension.results import Location

MAX_UNASKED_VALUES = 3_000_000
"""Points times parameters, over the separate runs."""


def locate(comparison: Comparison, asked: bool | None = None) -> Location | str:
    """The location, or the reason for none. Unless asked for, it is found only if it matters and is quick."""
    if asked is False:
        return "it was not asked for."
    if not asked and comparison.method == "joint":
        if not is_tension(comparison):
            return "there is no tension; --locate gives the shifts all the same."
        if sum(len(run) * len(run.names) for run in comparison.runs) > MAX_UNASKED_VALUES:
            return "the chains are large, so their parameters are read only with --locate."
    try:
        return comparison.location
    except InputError as error:
        return str(error)


def is_tension(comparison: Comparison) -> bool:
    return comparison.verdict.endswith("tension")
