"""Fit a mixture to weighted points: expectation-maximisation that splits and prunes components."""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.sampling import tuning
from cosmotension.sampling.proposal.mixture import Mixture, squared_lengths


def shrinkage(left: Floats | float, slopes: int, count: float) -> Floats:
    """The James-Stein factor for a regression on `count` points that leaves this share of the variance."""
    by_chance = 1.2 * slopes / max(count - slopes, slopes / 2 + 1)
    return np.asarray(np.clip(1 - by_chance * left / np.maximum(1 - left, 1e-12), 0, 1))


def _shrunk(covariance: Floats, count: float) -> Floats:
    """Without the chance correlations of parameters that the others do not predict."""
    variances = np.diag(covariance)
    correlation = covariance / np.sqrt(variances) / np.sqrt(variances)[:, None]
    kept = shrinkage(1 / np.diag(np.linalg.inv(correlation)), len(covariance) - 1, count)
    return np.asarray(covariance * np.outer(kept, kept) + np.diag(variances * (1 - kept**2)))


class MixtureFit:
    """Fits mixtures to points y, whose weights sum to 1."""

    def __init__(self, y: Floats, weights: Floats) -> None:
        self._y, self._weights = y, weights
        self._d = y.shape[1]

    def grown(self, memberships: Floats, splits: int) -> tuple[Mixture, float]:
        """The mixture after pruning once and splitting up to `splits` times, and its score."""
        memberships, score = self._pruned(memberships)
        for _ in range(splits):
            split = self._split(memberships)
            if len(split) == len(memberships):
                break
            memberships, score = self._polished(split, 3)
        return self.maximise(memberships), score

    def maximise(self, memberships: Floats) -> Mixture:
        """The mixture for given memberships (k, n), less components with too few points."""
        weights, d = memberships * self._weights, self._d
        counts = self._counts(weights)
        kept = counts >= d + 3
        if not kept.all():
            weights = weights[kept] if kept.sum() > 1 else self._weights[None]
            counts = self._counts(weights)
        shares = weights.sum(axis=1)
        weights = weights / shares[:, None]
        means = weights @ self._y
        covariances = np.empty((len(means), d, d))
        for k, (mean, count) in enumerate(zip(means, counts, strict=True)):
            scaled = (self._y - mean) * np.sqrt(weights[k])[:, None]
            covariance = scaled.T @ scaled
            # Few points leave directions unseen, and new points lie further out than fitted ones.
            ridge = max(1e-13, 1 - count / (1.5 * d + 2)) * np.diag(covariance) + (1e-15 * mean) ** 2 + 1e-200
            covariances[k] = (
                _shrunk(covariance + np.diag(ridge), count) * count / max(count - d - 2, count / 2)
            )
        return Mixture(shares, means, covariances, counts)

    @staticmethod
    def _counts(weights: Floats) -> Floats:
        """Effective points in each component."""
        squares = squared_lengths(weights)
        return np.asarray(weights.sum(axis=1) ** 2 / (squares + 1e-300) * (weights.sum(axis=1) > 1e-6))

    def _polished(self, memberships: Floats, steps: int) -> tuple[Floats, float]:
        """Memberships after some EM steps, and the log-likelihood per point to expect of new points."""
        for _ in range(steps):
            memberships, log_density = self.maximise(memberships).memberships(self._y)
        weights, d = memberships * self._weights, self._d
        counts = self._counts(weights)
        overfit = (d * (d + 3) / 2 + 4) / np.maximum(counts - d - 2, 0.5)
        return memberships, float(self._weights @ log_density - weights.sum(axis=1) @ overfit)

    def _split(self, memberships: Floats) -> Floats:
        """Split in two each component that gains by it."""
        parts: list[Floats] = []
        for k, membership in enumerate(memberships):
            members = np.flatnonzero(membership > 0.05)
            weights = self._weights[members] * membership[members]
            halves = None
            if len(parts) + len(memberships) - k < tuning.MAX_COMPONENTS and len(members) > 4 * self._d + 12:
                halves = MixtureFit(self._y[members], weights / weights.sum())._halves()
            parts += [membership] if halves is None else list(membership * halves.memberships(self._y)[0])
        return np.array(parts)

    def _pruned(self, memberships: Floats) -> tuple[Floats, float]:
        """Merge the two components that overlap most, unless the fit needs both."""
        if len(memberships) == 1:
            return self._polished(memberships, 1)
        overlap = (memberships * self._weights) @ memberships.T
        overlap /= np.sqrt(np.outer(np.diag(overlap), np.diag(overlap))) + 1e-300
        a, b = np.unravel_index(np.argmax(overlap - 2 * np.eye(len(overlap))), overlap.shape)
        merged = np.vstack([np.delete(memberships, [a, b], axis=0), memberships[a] + memberships[b]])
        return max((self._polished(each, 2) for each in (merged, memberships)), key=lambda fit: fit[1])

    def _halves(self) -> Mixture | None:
        whole = np.ones((1, len(self._y)))
        score = self._polished(whole, 1)[1]
        best = None
        for side in self._cuts(self.maximise(whole)):
            memberships, trial = self._polished(np.array([side, 1 - side]), 2)
            if len(memberships) == 2 and trial > score - 0.1:
                memberships, trial = self._polished(memberships, 4)
                if len(memberships) == 2 and trial > score + 0.005:
                    best, score = self.maximise(memberships), trial
        return best

    def _cuts(self, whole: Mixture) -> list[Floats]:
        """Two ways to start: across the direction that looks most like two groups, and core from halo."""
        y, weights = self._y - whole.means[0], self._weights
        white = y @ whole.whiten[0]
        r2 = squared_lengths(white)
        principal = np.linalg.eigh((y.T * weights) @ y)[1]
        kurtotic = np.linalg.eigh((white.T * (weights * r2)) @ white)[1][:, [0, -1]]
        views = np.column_stack(
            [y, y @ principal[:, -2:], white @ kurtotic, white @ ((weights * r2) @ white)]
        ).T
        views /= np.sqrt(views**2 @ weights + 1e-300)[:, None]
        # The likelihood of two Gaussians at each threshold (Kittler & Illingworth 1986), from histograms.
        bins = (views.clip(-7.99, 7.99) * 4 + 32).astype(int)
        flat = (bins + 64 * np.arange(len(views))[:, None]).ravel()
        histograms = np.bincount(flat, np.tile(weights, len(views)), 64 * len(views)).reshape(-1, 64)
        below = (histograms * np.arange(64) ** np.arange(3)[:, None, None]).cumsum(axis=2)
        mass, first, second = np.stack([below, below[..., -1:] - below], axis=1)
        enough = mass.min(axis=0) > (self._d + 3) * (weights @ weights)
        mass = mass.clip(1e-12)
        variance = (second / mass - (first / mass) ** 2).clip(0) + 1 / 12
        gain = np.where(enough, (mass * np.log(mass / np.sqrt(variance))).sum(axis=0), -np.inf)
        view, threshold = np.unravel_index(gain.argmax(), gain.shape)
        cuts = [bins[view] <= threshold]
        if weights @ r2**2 > 1.05 * (1 + 2 / self._d) * (weights @ r2) ** 2:
            cuts.append(r2 < weights @ r2)
        return [cut.astype(float) for cut in cuts]
