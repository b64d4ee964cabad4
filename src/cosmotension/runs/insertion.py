"""The insertion-index test of Fowlie, Handley & Su (2020), arXiv:2006.03371.

If a sampler draws fairly from the prior inside each contour, a new point's rank among the live
points is uniform.
"""

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.moments import kolmogorov_p
from cosmotension.runs.tuning import FEWEST_INSERTIONS


def insertion_p(log_l: Floats, log_l_birth: Floats) -> float | None:
    """The Kolmogorov-Smirnov p-value of the ranks, or None if too few points were inserted."""
    rng = np.random.default_rng(0)  # only breaks ties
    index, live = insertion_indexes(log_l, log_l_birth, rng)
    if (size := len(index)) < FEWEST_INSERTIONS:
        return None
    return kolmogorov_p((index + rng.random(size)) / (live + 1))


def insertion_indexes(log_l: Floats, log_l_birth: Floats, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """For each point born on a contour: how many live points lay below it, and how many were live.

    `log_l` is sorted. Points born together enter in a random order, and tied points rank at random.
    """
    size = len(log_l)
    order = _argsort_ties_at_random(log_l_birth, rng)
    rank = np.empty(size, dtype=np.int32)
    rank[_argsort_ties_at_random(log_l, rng)] = np.arange(size)
    births = log_l_birth[order]
    dead = np.searchsorted(log_l, births, side="right")
    inserted = births > -np.inf
    return (_smaller_before(rank[order]) - dead)[inserted], (np.arange(size) - dead)[inserted]


def _argsort_ties_at_random(values: Floats, rng: np.random.Generator) -> Ints:
    shuffle = rng.permutation(len(values))
    return shuffle[np.argsort(values[shuffle])]


def _smaller_before(permutation: np.typing.NDArray[np.int32]) -> Ints:
    """How many earlier entries are smaller than each entry of a permutation, in O(N log N).

    A radix sort from the top bit down: at each bit, an entry with a 1 passes the earlier entries
    of its group that have a 0. Padding to a power of two makes the groups the rows of a matrix.
    """
    bits = max(len(permutation) - 1, 1).bit_length()
    values = np.append(permutation, np.arange(len(permutation), 1 << bits, dtype=np.int32))
    counts = np.zeros(len(values), dtype=np.int32)
    position = np.arange(len(values), dtype=np.int32)
    for bit in reversed(range(bits)):
        one = (values >> bit) & 1
        start = position & -(2 << bit)
        ones_before = np.cumsum(one, dtype=np.int32) - one - (start >> 1)
        zeros_before = position - start - ones_before
        counts += one * zeros_before
        target = (start + zeros_before + one * ((1 << bit) + ones_before - zeros_before)).astype(np.intp)
        values[target], counts[target] = values.copy(), counts.copy()
    return counts[permutation].astype(np.int64)
