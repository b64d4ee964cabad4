"""Weighted least squares on polynomials, whose terms are chosen greedily."""

import numpy as np

from cosmotension.cosmology.theory.polynomial import Polynomial, monomials

PER_ROUND = 0.08  # the share by which the number of terms grows between rankings
RIDGE = 1e-8  # keeps out a term that the others all but span
PATIENCE = 6  # rounds without a better leave-one-out error


def neighbours(chosen, newest):
    """Terms one power above the newest, whose other divisors are nearly all in use."""
    steps = np.eye(len(newest[0]), dtype=int)
    for term in {tuple(np.add(term, step)) for term in newest for step in steps} - chosen:
        missing = [tuple(term - step) not in chosen for step in steps[np.nonzero(term)]]
        if sum(missing) <= 1:
            yield term


def leading_axes(rows, count):
    """The rows' first right singular vectors, (count, width)."""
    return np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :count].T


def choose_terms(x, targets, weights, limit):
    """The powers, at most `limit` of them, that best predict each weighted target when it is left out.

    x: coordinates (n, d) between −1 and 1. targets: (n, m), in units of what matters.
    """

    def columns_of(powers):
        return monomials(x, powers, chebyshev=True) * weights[:, None]

    def orthogonal(columns, to):
        return columns - to @ (to.T @ columns)

    size = x.shape[1]
    steps = np.eye(size, dtype=int)
    newest = sorted({tuple(a + b) for a in [0 * steps[0], *steps] for b in [0 * steps[0], *steps]}, key=sum)
    chosen, waiting = newest[: size + 1], newest[size + 1 :]
    newest = chosen.copy()
    basis = np.linalg.qr(columns_of(chosen))[0]
    residuals = orthogonal(targets * weights[:, None], basis)
    candidates = orthogonal(columns_of(waiting), basis)
    errors, counts = [], []
    while True:
        leverage = np.sum(basis**2, axis=1, keepdims=True)
        # Not squared, or a few lone points in the corners would decide.
        errors.append(np.linalg.norm(residuals / (1 - leverage), axis=1).sum())
        counts.append(len(chosen))
        if len(chosen) >= limit or np.argmin(errors) < len(errors) - PATIENCE:
            return np.array(chosen[: counts[np.argmin(errors)]])

        fresh = sorted(set(neighbours(set(chosen), newest)) - set(waiting))
        if fresh:
            columns = orthogonal(orthogonal(columns_of(fresh), basis), basis)
            candidates, waiting = np.hstack([candidates, columns]), waiting + fresh
        count = 1 + int(PER_ROUND * len(chosen))
        picks, directions = best_columns(candidates, residuals, count, RIDGE * weights @ weights)
        newest = [waiting[pick] for pick in picks]
        chosen += newest
        waiting = [term for index, term in enumerate(waiting) if index not in picks]
        candidates = orthogonal(np.delete(candidates, picks, axis=1), directions)
        residuals = orthogonal(residuals, directions)
        basis = np.hstack([basis, directions])


def best_columns(candidates, residuals, count, floor):
    """The candidates that take most from the residuals, one after another, and their unit vectors."""

    def gains(columns):
        return np.sum((columns.T @ residuals) ** 2, axis=1) / (np.sum(columns**2, axis=0) + floor)

    shortlist = np.argsort(-gains(candidates))[: 3 * count].tolist()
    columns, picks, directions = candidates[:, shortlist], [], []
    for _ in range(min(count, len(shortlist))):
        best = gains(columns).argmax()
        picks.append(shortlist.pop(best))
        directions.append(columns[:, best] / np.linalg.norm(columns[:, best]))
        columns = np.delete(columns, best, axis=1)
        columns -= np.outer(directions[-1], directions[-1] @ columns)
    return picks, np.transpose(directions)


def fit_polynomial(x, targets, weights, limit, *, metric=None, margin=1.05):
    """A `Polynomial`, and its residuals when each point is left out.

    Each coordinate is first rid of what those before it predict, so put the most important first.
    metric: a matrix that takes a row of targets to the few numbers whose errors matter.
    margin: the size of the polynomial's box, over that of the points'.
    """
    axes = np.linalg.inv(np.linalg.cholesky(np.cov(x.T, aweights=weights))).T
    low, high = (x @ axes).min(axis=0), (x @ axes).max(axis=0)
    centre = np.linalg.solve(axes.T, (low + high) / 2)
    axes /= margin * (high - low) / 2
    unit = (x - centre) @ axes
    powers = choose_terms(unit, targets if metric is None else targets @ metric, weights, limit)
    basis, triangle = np.linalg.qr(monomials(unit, powers, chebyshev=True) * weights[:, None])
    coefficients = np.linalg.solve(triangle, basis.T @ (targets * weights[:, None]))
    polynomial = Polynomial(centre, axes, powers, coefficients)
    return polynomial, (polynomial(x) - targets) / (1 - np.sum(basis**2, axis=1, keepdims=True))
