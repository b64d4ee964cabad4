"""The parameter shift: a tension probability that assumes no shape for the posteriors."""

from dataclasses import dataclass

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.core.moments import whitener
from cosmotension.tension.points import Points
from cosmotension.tension.tuning import FEWEST_PAIRS, GROUPS, MAX_DIMENSIONS, NEIGHBOURS, PAIRS, PROBES


@dataclass(frozen=True)
class Pairs:
    """Random pairs of points, one from each of two posteriors, with the groups that they came from."""

    first: Floats
    second: Floats
    groups: tuple[Ints, Ints]

    @classmethod
    def of(cls, a: Points, b: Points, size: int, rng: np.random.Generator) -> "Pairs":
        if a.values.shape[1] > MAX_DIMENSIONS:
            raise InputError(f"it needs at most {MAX_DIMENSIONS} parameters: choose some with `params`.")
        i, j = (
            rng.permutation(np.repeat(np.arange(len(each.weights)), rng.multinomial(size, each.weights)))
            for each in (a, b)
        )
        return cls(a.values[i], b.values[j], (a.groups[i], b.groups[j]))

    def average(self, terms: Floats) -> tuple[float, float]:
        """The mean over pairs, and its error: that of the two samples, which the pairs reuse."""
        centred = terms - terms.mean()
        variance = sum(np.sum(np.bincount(groups, centred) ** 2) for groups in self.groups)
        return float(terms.mean()), float(np.sqrt(variance * GROUPS / (GROUPS - 1))) / len(terms)


def shift_probability(a: Points, b: Points, rng: np.random.Generator, pairs: int = PAIRS) -> Estimate:
    """The chance that θ_A − θ_B has a lower density than zero shift has (Raveri & Doux 2021).

    Densities are ranked by the distance to a far neighbour, which follows a curved posterior. Each half of
    the samples is ranked against the other, so that no point is its own neighbour.
    """
    from scipy.spatial import KDTree

    whiten = whitener(a.covariance + b.covariance)
    # Few enough pairs that the neighbours come from several points of each posterior.
    size = int(np.clip(3 * min(a.effective_size, b.effective_size), 4 * NEIGHBOURS, pairs / 4))
    halves = [[each.without(*range(start, GROUPS, 2)) for each in (a, b)] for start in (0, 1)]
    found, hits = [], 0
    for (a_known, b_known), (a_tried, b_tried) in halves, halves[::-1]:
        known, tried = Pairs.of(a_known, b_known, size, rng), Pairs.of(a_tried, b_tried, pairs // 2, rng)
        tree, points = KDTree((known.first - known.second) @ whiten), (tried.first - tried.second) @ whiten
        # A subsample that favours the tails, with weights that undo it.
        favour = np.exp(np.minimum(np.sum((points - points.mean(axis=0)) ** 2, axis=1) / 3, 10))
        chance = np.minimum(PROBES * (favour / favour.sum() + 1 / len(points)) / 2, 1)
        rows = np.flatnonzero(rng.random(len(points)) < chance)
        reach = tree.query(np.vstack([0 * points[0], points[rows]]), k=[NEIGHBOURS])[0][:, 0]
        lower = np.zeros(len(points))
        lower[rows] = (reach[1:] > reach[0]) / chance[rows]
        found.append(tried.average(lower))
        hits += int(np.count_nonzero(lower))
    if hits < FEWEST_PAIRS:
        raise InputError("zero shift lies beyond the samples: the tension is too strong for them to measure.")
    values, errors = np.array(found).T
    return Estimate(min(float(values.mean()), 1), float(np.linalg.norm([*errors, np.ptp(values)]) / 2))
