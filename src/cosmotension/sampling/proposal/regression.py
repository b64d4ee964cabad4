"""Regressions of one coordinate on others, by forward selection: each term must pay for itself."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

from cosmotension.core.arrays import Bools, Floats, Ints
from cosmotension.core.moments import effective_size
from cosmotension.sampling import tuning
from cosmotension.sampling.proposal.flow import LOG_ROOT_2_PI, MAX_LOG_STRETCH

SKEWS = np.linspace(-0.75, 0.75, 11)

Term = tuple[int, int, int]  # three factors: coordinates, or d for 1


@dataclass
class Row:
    """One coordinate's regression on its parents."""

    parents: Ints
    residual: Floats
    probit: bool = False
    terms: list[Term] = field(default_factory=list)
    gain: float = 0.0  # in log-likelihood per point, over a linear fit


class Regressors:
    """Weighted points, standardised to t (d, n). `near_wall` coordinates also have their probits."""

    def __init__(self, z: Floats, weights: Floats, bounded: Bools) -> None:
        self.n, self.d = z.shape
        self.weights = weights
        self.effective = effective_size(weights)
        self.centre = weights @ z
        self.sd = np.sqrt(weights @ (z - self.centre) ** 2) + 1e-300
        self.t = ((z - self.centre) / self.sd).T.copy()
        self.spread = self.sd * np.where(bounded, 12**0.5, 1)  # relative to the prior's
        self.near_wall = bounded & (np.minimum(self.centre, 1 - self.centre) < 5 * self.sd)
        self.probits = self.t.copy()
        self.probits[self.near_wall] = ndtri(z.T[self.near_wall].clip(1e-300))
        self.factors = np.vstack([self.t, np.ones(self.n)])
        self.squares = self.factors**2
        self.powers = np.vstack([self.t, self.squares[:-1]]).astype(np.float32)
        self.correlation = (self.t * weights) @ self.t.T + 1e-13 * np.eye(self.d)
        overlaps = self.correlation**2
        self.score_scales = np.hstack([np.triu(1 / (1 + overlaps)), 1 / (4 + 8 * overlaps)])
        # A little more than the best of all the candidate terms gains by chance.
        self.price = (3 + 2 * np.log(self.d + 1)) / self.effective

    def features(self, terms: list[Term]) -> Floats:
        """The value (terms, n) of each term at each point."""
        return np.asarray(self.factors[np.array(terms, dtype=int).reshape(-1, 3)].prod(axis=1))

    def beyond_linear(self, values: Floats, parents: Ints) -> Floats:
        """What is left of each row of `values` after a linear fit on the parents."""
        t, weighted = self.t[parents], values * self.weights
        slopes = np.linalg.solve(self.correlation[parents][:, parents], t @ weighted.T)
        return np.asarray(values - slopes.T @ t - weighted.sum(axis=1, keepdims=True))

    def regress(self, row: Row) -> Row:
        """Add quadratic and cubic terms to a linear fit."""
        parents = row.parents
        basis = np.empty((0, self.n))
        while len(row.terms) < tuning.MAX_TERMS and (candidates := self._shortlist(row)):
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

    def _shortlist(self, row: Row) -> list[Term]:
        """The terms that correlate best with the residual, unless even those look like chance."""
        variance = row.residual**2 @ self.weights
        if not len(row.parents) or variance < 1e-22:
            return []
        signal = (self.weights * row.residual / np.sqrt(variance)).astype(np.float32)
        weighted = self.powers[row.parents] * signal
        scores = (weighted @ self.powers.T) ** 2 * self.score_scales[row.parents]
        scores *= np.tile(np.bincount(row.parents, minlength=self.d), 2)
        if not row.terms and scores.max() < 2 * self.price:
            return []
        count = min(tuning.SHORTLIST, int(np.count_nonzero(scores)))
        best = np.argpartition(-scores, count - 1, axis=None)[:count]
        firsts, cubic, seconds = np.unravel_index(best, (len(scores), 2, self.d))
        return list(zip(row.parents[firsts], seconds, np.where(cubic, seconds, self.d), strict=True))

    def rows(self, order: Ints) -> list[Row]:
        """Each coordinate, or its probit if that is more nearly Gaussian, as linear in the earlier ones."""
        cholesky = np.linalg.cholesky(self.correlation[order][:, order])
        white = np.linalg.inv(cholesky) @ self.t[order]
        probits = self.probits[order]
        log_slopes = (probits**2 @ self.weights) / 2 + LOG_ROOT_2_PI + np.log(self.sd[order])
        slopes = np.tril((probits * self.weights) @ white.T, -1)
        probits = probits - slopes @ white - (probits @ self.weights)[:, None]
        gains = log_slopes + np.log(np.diag(cholesky)) - np.log(probits**2 @ self.weights + 1e-26) / 2
        return [
            Row(order[:k], probits[k], probit=True, gain=gains[k])
            if self.near_wall[i] and gains[k] > (self.price if self.spread[i] < 0.7 else 0)
            else Row(order[:k], white[k] * cholesky[k, k])
            for k, i in enumerate(order)
        ]

    def loosest_first(self) -> Ints:
        """Each coordinate's place in a pivoted Cholesky factorisation."""
        covariance, places = self.correlation * np.outer(self.spread, self.spread), np.full(self.d, -1)
        for place in range(self.d):
            i = np.argmax(np.where(places < 0, np.diag(covariance), -np.inf))
            places[i] = place
            covariance = covariance - np.outer(covariance[i], covariance[i] / max(covariance[i, i], 1e-300))
        return places

    def stretch(self, row: Row) -> tuple[list[Term], Floats, Floats]:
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
            noise = variances * (excess**2 @ self.weights + 1e-20)
            scores = (features @ (self.weights * excess)) ** 2 / noise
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
        log_slopes = np.log1p(SKEWS[:, None] * e / hinge) @ self.weights
        return float(SKEWS[np.argmax(log_slopes - np.log(variance) / 2)])
