"""Fit a `Flow` to weighted points by forward selection: a term is kept only if it pays for itself."""

from dataclasses import dataclass, field

import numpy as np

from cosmotension.model.arrays import Floats, Ints
from cosmotension.sampling.flow import MAX_LOG_STRETCH, Flow

MAX_TERMS = 24  # for each coordinate
SHORTLIST = 12
SKEWS = np.linspace(-0.75, 0.75, 11)

Term = tuple[int, int, int]


@dataclass
class _Row:
    """One coordinate's regression on its parents."""

    parents: Ints
    residual: Floats
    terms: list[Term] = field(default_factory=list)
    gain: float = 0.0  # in log-likelihood a point, over a linear fit


class _Sample:
    def __init__(self, z: Floats, weights: Floats) -> None:
        self.n, self.d = z.shape
        self.weights, self.root = weights, np.sqrt(weights)
        self.effective = 1 / (weights @ weights)
        self.centre = weights @ z
        self.sd = np.sqrt(weights @ (z - self.centre) ** 2) + 1e-300
        self.t = ((z - self.centre) / self.sd).T.copy()
        self.factors = np.vstack([self.t, np.ones(self.n)])
        self.squares = self.factors**2
        self.correlation = (self.t * weights) @ self.t.T + 1e-13 * np.eye(self.d)
        # A little more than the best of all the candidate terms gains by chance.
        self.price = (3 + 2 * np.log(self.d + 1)) / self.effective

    def features(self, terms: list[Term]) -> Floats:
        return np.asarray(self.factors[np.array(terms, dtype=int).reshape(-1, 3)].prod(axis=1))

    def beyond_linear(self, values: Floats, parents: Ints) -> Floats:
        """What is left of each row of `values` after a linear fit on the parents."""
        t, weighted = self.t[parents], values * self.weights
        slopes = np.linalg.solve(self.correlation[parents][:, parents], t @ weighted.T)
        return np.asarray(values - slopes.T @ t - weighted.sum(axis=1, keepdims=True))

    def regress(self, i: int, parents: Ints, residual: Floats) -> _Row:
        """Add quadratic and cubic terms to a linear fit, whose residual is given."""
        row = _Row(parents, residual)
        basis = np.empty((0, self.n))
        while len(row.terms) < MAX_TERMS and (candidates := self._shortlist(row)):
            new = self.beyond_linear(self.features(candidates), parents)
            new -= ((new * self.weights) @ basis.T) @ basis
            new /= np.sqrt(new**2 @ self.weights + 1e-20)[:, None]
            overlap = new @ (self.weights * row.residual)
            best = np.argmax(abs(overlap))
            left = row.residual - overlap[best] * new[best]
            gain = 0.5 * np.log((row.residual**2 @ self.weights) / (left**2 @ self.weights + 1e-26))
            # The second test is robust to a funnel, where a few wide points carry the whole overlap.
            noise = np.sum((self.weights * left * new[best]) ** 2)
            if not gain > self.price or overlap[best] ** 2 < 6 * noise:
                break
            row.terms.append(candidates[best])
            row.residual, row.gain, basis = left, row.gain + gain - self.price, np.vstack([basis, new[best]])
        return row

    def _shortlist(self, row: _Row) -> list[Term]:
        """The terms that correlate best with the residual, unless even those look like chance."""
        variance = row.residual**2 @ self.weights
        if not len(row.parents) or variance < 1e-22:
            return []
        index = np.append(row.parents, self.d)
        weighted = self.t[row.parents] * (self.weights * row.residual)
        quadratic = np.triu(weighted @ self.t[row.parents].T) ** 2 / (
            1 + self.correlation[row.parents][:, row.parents] ** 2
        )
        cubic = (weighted @ self.squares[row.parents].T) ** 2 / (
            2 + 4 * self.correlation[row.parents][:, row.parents] ** 2
        )
        scores = np.stack([quadratic, cubic / 2])
        if not row.terms and scores.max() < 2 * self.price * variance:
            return []
        best = np.argsort(scores, axis=None)[-SHORTLIST:]
        kinds, firsts, seconds = np.unravel_index(best, scores.shape)
        return [
            (index[a], index[b], index[b] if kind else self.d)
            for kind, a, b in zip(kinds, firsts, seconds, strict=True)
        ]

    def rows(self, order: Ints, curved: Floats) -> list[_Row]:
        """Each coordinate given the earlier ones in `order`."""
        cholesky = np.linalg.cholesky(self.correlation[order][:, order])
        residuals = np.linalg.inv(cholesky / np.diag(cholesky)) @ self.t[order]
        return [
            self.regress(i, order[:k], residuals[k]) if curved[i] else _Row(order[:k], residuals[k])
            for k, i in enumerate(order)
        ]

    def stretch(self, row: _Row) -> tuple[list[Term], Floats, Floats]:
        """Terms and coefficients of the log of the residual's width, and that width at each point."""
        candidates = [(a, b, self.d) for a in row.parents for b in (self.d, a)]
        features = self.factors[row.parents].repeat(2, axis=0)
        features[1::2] = self.squares[row.parents]
        means = features @ self.weights
        features -= means[:, None]
        variances = features**2 @ self.weights + 1e-20
        squared = row.residual**2 + 1e-30
        chosen: list[int] = []
        coefficients, width = np.empty(0), np.ones(self.n)
        while candidates and len(chosen) < 6:
            excess = squared / width**2
            excess = excess / (excess @ self.weights) - 1
            scores = (features @ (self.weights * excess)) ** 2 / (
                variances * (excess**2 @ self.weights + 1e-20)
            )
            scores[chosen] = 0
            if scores.max() < 2 * self.price:
                break
            chosen.append(int(scores.argmax()))
            coefficients, used = np.append(coefficients, 0.0), features[chosen]
            for _ in range(5):  # Fisher scoring
                step = np.linalg.lstsq((used * self.weights) @ used.T, used @ (self.weights * excess))[0] / 2
                coefficients += step / max(1, 3 * np.sqrt((step @ used) ** 2 @ self.weights))
                width = np.exp((coefficients @ used).clip(-MAX_LOG_STRETCH, MAX_LOG_STRETCH))
                excess = squared / width**2
                excess = excess / (excess @ self.weights) - 1
        if not chosen:
            return [], coefficients, width
        constant = (self.d, self.d, self.d)
        terms = [*(candidates[k] for k in chosen), constant]
        return terms, np.append(coefficients, -coefficients @ means[chosen]), width

    def skew(self, e: Floats) -> float:
        """The skew that makes the standardised residual most nearly Gaussian."""
        if ((e * e * e) @ self.weights) ** 2 / 12 < self.price:
            return 0.0
        hinge = np.sqrt(1 + e * e)
        y = e + SKEWS[:, None] * hinge
        variance = y**2 @ self.weights - (y @ self.weights) ** 2
        return float(
            SKEWS[np.argmax(np.log1p(SKEWS[:, None] * e / hinge) @ self.weights - np.log(variance) / 2)]
        )


def fit_flow(z: Floats, weights: Floats, slow: int) -> Flow | None:
    """None if there is nothing to straighten. The first `slow` coordinates do not depend on the rest."""
    sample = _Sample(z, weights)
    d, given = sample.d, np.arange(sample.d)
    if sample.effective < 4 * d + 20:
        return None
    # A parabola can be straightened from one side only: what the others predict best should come last.
    precision = np.linalg.inv(sample.correlation)
    residuals = precision @ sample.t / np.diag(precision)[:, None]
    gains = np.array([sample.regress(i, np.delete(given, i), residuals[i]).gain for i in given])
    orders = [given, np.lexsort([gains, given >= slow])] if gains.any() else [given]
    fits = [(order, sample.rows(order, np.full(d, gains.any()))) for order in orders]
    order, rows = max(fits, key=lambda fit: sum(row.gain for row in fit[1]))

    linear, residual_sd, skew = np.zeros((d, d)), np.ones(d), np.zeros(d)
    terms, coefficients = [], []
    for i, row in zip(order, rows, strict=True):
        stretch_terms, in_stretch, width = sample.stretch(row)
        shift_terms = [*row.terms, (d, d, d)]
        design = np.vstack([sample.t[row.parents], sample.features(shift_terms)])
        weighted = design * (weights / width**2)
        gram = weighted @ design.T
        solution = np.linalg.solve(gram + 1e-13 * np.diag(np.diag(gram)), weighted @ sample.t[i])
        linear[i, row.parents], in_shift = np.split(solution, [len(row.parents)])
        e = (sample.t[i] - solution @ design) / width
        residual_sd[i] = np.sqrt(e**2 @ weights) + 1e-13
        skew[i] = sample.skew(e / residual_sd[i])
        terms += [(i, *term) for term in shift_terms + stretch_terms]
        coefficients += [(value, 0.0) for value in in_shift] + [(0.0, value) for value in in_stretch]
    if len(terms) == d and not skew.any():
        return None
    limits = np.array([sample.t.min(axis=1) - 1, sample.t.max(axis=1) + 1])
    return Flow(
        order,
        sample.centre,
        sample.sd,
        limits,
        linear,
        residual_sd,
        skew,
        np.array(terms),
        np.array(coefficients),
    )
