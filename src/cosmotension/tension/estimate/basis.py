"""The parameters of an estimate, where three or more runs need not all have the same ones."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, permutations

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.tension.estimate.shape import straightest_parameters
from cosmotension.tension.marginals import Marginal, NothingShared, shared_parameters
from cosmotension.tension.tuning import FEW_POINTS, SPANNED
from cosmotension.tension.verdict import listed


def basis_of(marginals: Sequence[Marginal], params: Sequence[str]) -> tuple[str, ...]:
    """Parameters that span all that any two runs share, in the form that makes them straightest."""
    if params:
        return shared_parameters(marginals, params)
    by_pair = {}
    for pair in combinations(marginals, 2) if len(marginals) > 2 else ():
        with suppress(NothingShared):
            by_pair[pair] = shared_parameters(pair)
    if all(name in each.usable for names in by_pair.values() for name in names for each in marginals):
        names = straightest_parameters(marginals, shared_parameters(marginals))
        return _that_both_read(marginals, names) if len(marginals) == 2 else names

    # A run on few parameters leaves no choice of them, so those come first.
    basis: list[str] = []
    for pair, shared in sorted(by_pair.items(), key=lambda item: len(item[1])):
        for name in straightest_parameters(pair, shared):
            have = [each for each in basis if all(each in marginal.usable for marginal in pair)]
            if len(have) < len(shared) and name not in basis and _is_new(name, basis, marginals):
                basis.append(name)
        if sum(all(name in each.usable for each in pair) for name in basis) < len(shared):
            raise InputError(
                f"{pair[0].label} and {pair[1].label} share {listed(shared)}, which the other runs have only "
                "in another form. With no joint run, compare them in pairs."
            )
    for each in marginals:
        if not set(basis) & set(each.usable):
            raise InputError(f"{each.label} shares no sampled parameter with the other runs.")
    if not any(set(basis) <= set(each.usable) for each in marginals):
        raise InputError(f"no one run has all of {listed(basis)}. With no joint run, compare them in pairs.")
    return tuple(basis)


def _that_both_read(pair: Sequence[Marginal], names: Sequence[str]) -> tuple[str, ...]:
    """`names`, less those on which a likelihood does not depend, as supernovae do not on H0.

    They add nothing to log S or d, but a prior that is not flat in them would pass for a measurement.
    """
    unread = set()
    for own, other in permutations(pair):
        points, theirs = own.points(names, with_log_l=True).thinned(FEW_POINTS), other.points(names)
        # A top-hat limits a parameter without any change in log L.
        low, high = points.values[:, :-1].min(axis=0), points.values[:, :-1].max(axis=0)
        is_inside = (low < theirs.mean - theirs.sd) & (theirs.mean + theirs.sd < high)
        read = list(range(len(names)))
        if np.ptp(points.values[:, -1]) > 0 and points.unexplained(-1, read) < SPANNED:
            for place in np.flatnonzero(is_inside).tolist():
                if points.unexplained(-1, [each for each in read if each != place]) < SPANNED:
                    read.remove(place)
                    unread.add(names[place])
    return tuple(name for name in names if name not in unread) or tuple(names)


def _is_new(name: str, basis: Sequence[str], marginals: Sequence[Marginal]) -> bool:
    """Whether no run finds a parameter to be a function of those in the basis."""
    for each in (each for each in marginals if name in each.usable):
        given = [other for other in basis if other in each.usable]
        if not all(map(each.samples, [*given, name])):
            points = each.points([*given, name]).thinned(FEW_POINTS)
            if points.unexplained(len(given), range(len(given))) < SPANNED**2:
                return False
    return True
