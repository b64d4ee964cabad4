"""How far a posterior is from Gaussian, and the parameters in which it is nearest."""

from collections.abc import Sequence

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.moments import whitener
from cosmotension.tension.marginals import Marginal, common_columns
from cosmotension.tension.points import Points
from cosmotension.tension.tuning import FEW_POINTS, MAX_SWAP_PARAMETERS, NEIGHBOUR_ERRORS, NON_GAUSSIAN


def non_gaussianity(points: Points, rng: np.random.Generator) -> float:
    """The Kullback-Leibler divergence from the best Gaussian, given the free columns, less noise.

    Third moments miss separate modes and much curvature. Both leave points nearer to their neighbours than
    a Gaussian would (Kozachenko & Leonenko 1987), so the larger of the two measures is taken.
    """
    dithered = points.with_values(points.values + _steps(points) * (rng.random(points.values.shape) - 0.5))
    few = points.with_values(_white(dithered)).thinned(min(int(points.effective_size), 3000))
    known, free = few.groups % 2 == 0, len(points.free)
    gaussian = np.column_stack([few.values[:, :free], rng.standard_normal(few.values[:, free:].shape)])
    ideal, real = (_fourth_nearest(z[known], z[~known]) for z in (gaussian, few.values))
    gaps = gaussian.shape[1] * np.log(ideal.clip(1e-9) / real.clip(1e-9))
    return max(skewness(points), float(gaps.mean() - NEIGHBOUR_ERRORS * gaps.std() / len(gaps) ** 0.5))


def _fourth_nearest(known: Floats, points: Floats) -> Floats:
    """The distance from each point to its fourth neighbour. In many dimensions a tree is slower than this."""
    squares = np.sum(known**2, axis=1) - 2 * points @ known.T
    return np.asarray(np.sqrt((np.partition(squares, 3)[:, 3] + np.sum(points**2, axis=1)).clip(0)))


def _steps(points: Points) -> Floats:
    """The steps in which each column is stored. Rounded points would seem to crowd each other."""
    return np.array([np.median(np.diff(np.unique(column))) for column in points.values.T])


def _white(points: Points) -> Floats:
    """The points with zero mean and unit covariance. The first columns come from the free ones alone."""
    order = [*points.free, *(i for i in range(len(points.mean)) if i not in points.free)]
    return (points.values - points.mean)[:, order] @ whitener(points.covariance[np.ix_(order, order)])


def skewness(points: Points) -> float:
    """The divergence from a Gaussian, in nats, that the third moments imply: Mardia's b₁ / 12, less noise."""
    z, k, free = _white(points), points.values.shape[1], len(points.free)
    third = np.array([(z.T * (points.weights * column)) @ z for column in z.T])
    third[:free, :free, :free] = 0
    noise = (k * (k + 1) * (k + 2) - free * (free + 1) * (free + 2)) / points.effective_size
    return max(float(np.sum(third**2)) - noise, 0) / 12


def straightest_parameters(marginals: Sequence[Marginal], names: Sequence[str]) -> tuple[str, ...]:
    """`names`, with derived parameters swapped in where they span the same space and are far less curved.

    A measurement of H0 is a thin curved sheet in θ_MC and the densities, which no Box-Cox transform
    flattens. With H0 in place of θ_MC it is a slab.
    """
    columns = list(dict.fromkeys([*names, *common_columns(marginals)]))
    if len(columns) == len(names) or len(names) > MAX_SWAP_PARAMETERS:
        return tuple(names)
    samples = [each.points(columns).thinned(FEW_POINTS) for each in marginals]

    def parts(basis: Sequence[int]) -> list[Points]:
        return [points.columns(basis) for points in samples]

    def curvature(basis: Sequence[int]) -> float:
        try:
            return sum(map(skewness, parts(basis)))
        except np.linalg.LinAlgError:
            return np.inf

    basis = list(range(len(names)))
    score = curvature(basis)
    if score < NON_GAUSSIAN:
        return tuple(names)
    # Across the narrowest posterior every relation is nearly linear, so it shows what determines what.
    narrow = samples[int(np.argmin([part.log_volume for part in parts(basis)]))]
    candidates = [i for i in range(len(names), len(columns)) if narrow.unexplained(i, basis) < 1e-3]

    def thinnest(basis: Sequence[int]) -> float:
        return float(np.linalg.eigvalsh(narrow.correlation[np.ix_(basis, basis)])[0])

    while score > NON_GAUSSIAN:
        swaps = ([*basis[:at], new, *basis[at + 1 :]] for new in candidates for at in range(len(basis)))
        best = min(((curvature(swap), swap) for swap in swaps if thinnest(swap) > 1e-4), default=None)
        if best is None or best[0] > 0.7 * score:
            break
        score, basis = best
    return tuple(columns[i] for i in basis)
