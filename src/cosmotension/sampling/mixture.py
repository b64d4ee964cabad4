"""A mixture of Student-t densities, and its fit: expectation-maximisation that splits and prunes."""

import math

import numpy as np
from numpy.random import Generator
from scipy.linalg.lapack import dtrtri

from cosmotension.model.arrays import Floats, Ints

MAX_COMPONENTS = 32


class Mixture:
    def __init__(self, shares: Floats, means: Floats, covariances: Floats, dof: float) -> None:
        self.shares, self.means, self.dof = shares / shares.sum(), means, dof
        self.size, d = means.shape
        self._colour = np.linalg.cholesky(covariances).transpose(0, 2, 1)
        self._whiten = np.array([dtrtri(factor)[0] for factor in self._colour])
        log_volumes = np.log(np.diagonal(self._colour, axis1=1, axis2=2)).sum(axis=1)
        constant = math.lgamma((dof + d) / 2) - math.lgamma(dof / 2) - d / 2 * math.log(dof * math.pi)
        self._log_peaks = np.log(self.shares) - log_volumes + constant

    def _components(self, y: Floats) -> tuple[Floats, Floats]:
        """Each component's share of the density, as a log, and squared distance: both (k, n)."""
        r2 = np.empty((self.size, len(y)))
        for k in range(self.size):
            white = (y - self.means[k]) @ self._whiten[k]
            np.einsum("ij,ij->i", white, white, out=r2[k])
        return self._log_peaks[:, None] - (self.dof + y.shape[1]) / 2 * np.log1p(r2 / self.dof), r2

    def log_density(self, y: Floats) -> Floats:
        logs = self._components(y)[0]
        return logs[0] if self.size == 1 else _normalised(logs)[1]

    def memberships(self, y: Floats) -> tuple[Floats, Floats]:
        """The probability (k, n) of each component at each point, and the log density."""
        return _normalised(self._components(y)[0])

    def draw(self, n: int, rng: Generator, slow: int, repeats: int) -> Floats:
        """Each `repeats` consecutive points share their first `slow` coordinates."""
        leaders = np.arange(n) // repeats
        count = leaders[-1] + 1
        labels = self.shares.cumsum()[:-1].searchsorted(rng.random(count))[leaders]
        white = rng.standard_normal((n, self.means.shape[1]))
        if repeats > 1:
            white[:, :slow] = white[leaders * repeats, :slow]
        white *= np.sqrt(self.dof / rng.chisquare(self.dof, count))[leaders, None]
        y = self._coloured(white, labels) + self.means[labels]
        if repeats > 1:  # to the last bit, or a cache would miss
            y[:, :slow] = y[leaders * repeats, :slow]
        return y

    def ellipses(self, y: Floats, rng: Generator) -> tuple[Floats, Floats]:
        """The centre and second axis of a random ellipse through each point.

        The mixture is one of Gaussians over labels and scales: draw those given the point, and then
        the axis from that Gaussian (Nishihara, Murray & Adams 2014).
        """
        n, d = y.shape
        logs, r2 = self._components(y)
        labels = (
            np.zeros(n, dtype=int) if self.size == 1 else (logs + rng.gumbel(size=logs.shape)).argmax(axis=0)
        )
        scale = np.sqrt((self.dof + r2[labels, np.arange(n)]) / rng.chisquare(self.dof + d, n))
        return self.means[labels], self._coloured(rng.standard_normal((n, d)) * scale[:, None], labels)

    def _coloured(self, white: Floats, labels: Ints) -> Floats:
        if self.size == 1:
            return np.asarray(white @ self._colour[0])
        for k in range(self.size):
            members = np.flatnonzero(labels == k)
            white[members] = white[members] @ self._colour[k]
        return white


def _normalised(logs: Floats) -> tuple[Floats, Floats]:
    top = logs.max(axis=0)
    terms = np.exp(logs - top)
    total = terms.sum(axis=0)
    return terms / total, top + np.log(total)


class MixtureFit:
    """Fits mixtures to points y, whose weights sum to 1."""

    def __init__(self, y: Floats, weights: Floats, dof: float) -> None:
        self._y, self._weights, self._dof = y, weights, dof
        self._d = y.shape[1]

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
            covariances[k] = (covariance + np.diag(ridge)) * count / max(count - d - 2, count / 2)
        return Mixture(shares, means, covariances, self._dof)

    @staticmethod
    def _counts(weights: Floats) -> Floats:
        """Effective points in each component."""
        squares = np.einsum("ij,ij->i", weights, weights)
        return np.asarray(weights.sum(axis=1) ** 2 / (squares + 1e-300) * (weights.sum(axis=1) > 1e-6))

    def polish(self, memberships: Floats, steps: int) -> tuple[Floats, float]:
        """Memberships after some EM steps, and the log-likelihood a point to expect of new points."""
        for _ in range(steps):
            memberships, log_density = self.maximise(memberships).memberships(self._y)
        weights, d = memberships * self._weights, self._d
        counts = self._counts(weights)
        overfit = (d * (d + 3) / 2 + 4) / np.maximum(counts - d - 2, 0.5)
        return memberships, float(self._weights @ log_density - weights.sum(axis=1) @ overfit)

    def split(self, memberships: Floats) -> Floats:
        """Split in two each component that gains by it."""
        parts = []
        for k, membership in enumerate(memberships):
            members = np.flatnonzero(membership > 0.05)
            weights = self._weights[members] * membership[members]
            halves = None
            if len(parts) + len(memberships) - k < MAX_COMPONENTS and len(members) > 4 * self._d + 12:
                halves = MixtureFit(self._y[members], weights / weights.sum(), self._dof)._halves()
            parts += [membership] if halves is None else list(membership * halves.memberships(self._y)[0])
        return np.array(parts)

    def prune(self, memberships: Floats) -> Floats:
        """Merge the two components that overlap most, unless the fit needs both."""
        if len(memberships) == 1:
            return memberships
        overlap = (memberships * self._weights) @ memberships.T
        overlap /= np.sqrt(np.outer(np.diag(overlap), np.diag(overlap))) + 1e-300
        a, b = np.unravel_index(np.argmax(overlap - 2 * np.eye(len(overlap))), overlap.shape)
        merged = np.vstack([np.delete(memberships, [a, b], axis=0), memberships[a] + memberships[b]])
        return max((self.polish(each, 2) for each in (merged, memberships)), key=lambda fit: fit[1])[0]

    def _halves(self) -> Mixture | None:
        whole = np.ones((1, len(self._y)))
        score = self.polish(whole, 1)[1]
        best = None
        for side in self._cuts(self.maximise(whole)):
            memberships, trial = self.polish(np.array([side, 1 - side]), 2)
            if len(memberships) == 2 and trial > score - 0.1:
                memberships, trial = self.polish(memberships, 4)
                if len(memberships) == 2 and trial > score + 0.005:
                    best, score = self.maximise(memberships), trial
        return best

    def _cuts(self, whole: Mixture) -> list[Floats]:
        """Two ways to start: across the direction that looks most like two groups, and core from halo."""
        y, weights = self._y - whole.means[0], self._weights
        white = y @ whole._whiten[0]
        r2 = np.einsum("ij,ij->i", white, white)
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
