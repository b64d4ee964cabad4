"""One change of variables that makes every posterior as Gaussian as it can (the paper's Fig. 4)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.moments import effective_size
from cosmotension.runs.run import Run
from cosmotension.tension.shared import Cloud, common_columns

_MAX_SWAP_PARAMETERS = 12


@dataclass(frozen=True)
class BoxCox:
    """Each parameter's y = ((1 + b u)^λ − 1) / (b λ), where u runs from −1 to 1 across the samples.

    `shape` holds artanh b and b λ, so that zero is the identity and b may have either sign.
    Beyond the samples, where only the prior lies, it goes on as a straight line.
    """

    centre: Floats
    half_width: Floats
    shape: Floats
    fixed: tuple[int, ...] = ()
    """Columns that stay as they are."""

    @classmethod
    def identity(cls, clouds: Sequence[Cloud]) -> "BoxCox":
        low = np.min([cloud.values.min(axis=0) for cloud in clouds], axis=0)
        high = np.max([cloud.values.max(axis=0) for cloud in clouds], axis=0)
        return cls((low + high) / 2, (high - low) / 2, np.zeros((2, len(low))))

    def __call__(self, x: Floats) -> tuple[Floats, Floats]:
        """y, and log dy/du."""
        u = (x - self.centre) / self.half_width
        if not self.shape.any():
            return u, np.zeros(u.shape)
        inside = u.clip(-1, 1)
        b, rate = (np.where(each == 0, 1e-30, each) for each in (np.tanh(self.shape[0]), self.shape[1]))
        log_base = np.log1p(b * inside)
        log_slope = (rate / b - 1) * log_base
        return np.expm1(rate / b * log_base) / rate + (u - inside) * np.exp(log_slope), log_slope

    def of(self, cloud: Cloud) -> Cloud:
        return cloud.with_values(self(cloud.values)[0])

    def refitted(self, clouds: Sequence[Cloud]) -> "BoxCox":
        """The transform, from this one on, under which Gaussians fit the clouds best."""
        from scipy.optimize import minimize

        def loss(flat: Floats) -> tuple[float, Floats]:
            trial = replace(self, shape=flat.reshape(2, -1))
            values, slopes = zip(*map(trial.misfit, clouds), strict=True)
            # The small penalty settles shapes that the samples cannot tell apart.
            return float(sum(values) + 1e-4 * flat @ flat), np.sum(slopes, axis=0).ravel() + 2e-4 * flat

        moves = [i not in self.fixed for i in range(len(self.centre))]
        limits = [(-limit * each, limit * each) for limit in (4, 6) for each in moves]
        options = {"maxiter": 100, "ftol": 1e-8, "maxcor": 30}
        best = minimize(loss, self.shape.ravel(), jac=True, method="L-BFGS-B", bounds=limits, options=options)
        return replace(self, shape=best.x.reshape(2, -1))

    def misfit(self, cloud: Cloud) -> tuple[float, Floats]:
        """Minus the mean log density of the best Gaussian, less a constant, and its gradient in `shape`.

        The density is conditional on the free columns: they must straighten a ridge, not look Gaussian.
        """
        y, log_slope = self(cloud.values)
        moved = cloud.with_values(y)
        free, precision = np.ix_(cloud.free, cloud.free), np.linalg.inv(moved.covariance)
        precision[free] -= np.linalg.inv(moved.covariance[free])
        log_volume = moved.log_volume - np.linalg.slogdet(moved.covariance[free])[1] / 2
        pull, fitted = (y - moved.mean) @ precision, ~np.isin(range(len(precision)), cloud.free)
        gradient, step = np.empty_like(self.shape), 1e-6
        for row, nudge in zip(gradient, np.eye(2)[:, :, None] * step, strict=True):
            y_next, log_slope_next = replace(self, shape=self.shape + nudge)(cloud.values)
            row[:] = cloud.weights @ (pull * (y_next - y) - fitted * (log_slope_next - log_slope)) / step
        return float(log_volume - cloud.weights @ log_slope @ fitted), gradient


def fit_box_cox(identity: BoxCox, clouds: Sequence[Cloud]) -> BoxCox:
    """The common transform, or `identity` if noise explains its gain."""
    if not (free := identity.shape.size - 2 * len(identity.fixed)):
        return identity
    fitted = identity.refitted(clouds)
    gain = sum(
        effective_size(each.weights) * (identity.misfit(each)[0] - fitted.misfit(each)[0]) for each in clouds
    )
    return fitted if 2 * gain > free + 4 * (2 * free) ** 0.5 else identity


def non_gaussianity(cloud: Cloud, rng: np.random.Generator) -> float:
    """The Kullback-Leibler divergence from the best Gaussian, given the free columns, less noise.

    Third moments miss separate modes and much curvature. Both leave points nearer to their neighbours than
    a Gaussian would (Kozachenko & Leonenko 1987), so the larger of the two measures is taken.
    """
    from scipy.spatial import KDTree

    few = cloud.with_values(_white(cloud)).thinned(min(int(effective_size(cloud.weights)), 3000))
    known, free = few.groups % 2 == 0, len(cloud.free)
    gaussian = np.column_stack([few.values[:, :free], rng.standard_normal(few.values[:, free:].shape)])
    ideal, real = (KDTree(z[known]).query(z[~known], k=[4])[0][:, 0] for z in (gaussian, few.values))
    gaps = gaussian.shape[1] * np.log(ideal.clip(1e-9) / real.clip(1e-9))
    return max(skewness(cloud), float(gaps.mean() - 2 * gaps.std() / len(gaps) ** 0.5))


def _white(cloud: Cloud) -> Floats:
    """The points with zero mean and unit covariance. The first columns come from the free ones alone."""
    order = [*cloud.free, *(i for i in range(len(cloud.mean)) if i not in cloud.free)]
    root = np.linalg.cholesky(cloud.covariance[np.ix_(order, order)])
    return (cloud.values - cloud.mean)[:, order] @ np.linalg.inv(root).T


def skewness(cloud: Cloud) -> float:
    """The divergence from a Gaussian, in nats, that the third moments imply: Mardia's b₁ / 12, less noise."""
    z, k, free = _white(cloud), cloud.values.shape[1], len(cloud.free)
    third = np.array([(z.T * (cloud.weights * column)) @ z for column in z.T])
    third[:free, :free, :free] = 0
    noise = (k * (k + 1) * (k + 2) - free * (free + 1) * (free + 2)) / effective_size(cloud.weights)
    return max(float(np.sum(third**2)) - noise, 0) / 12


def straightest_parameters(runs: Sequence[Run], names: Sequence[str]) -> tuple[str, ...]:
    """`names`, with derived parameters swapped in where they span the same space and are far less curved.

    A measurement of H0 is a thin curved sheet in θ_MC and the densities, which no Box-Cox transform
    flattens. With H0 in place of θ_MC it is a slab.
    """
    columns = list(dict.fromkeys([*names, *common_columns(runs)]))
    if len(columns) == len(names) or len(names) > _MAX_SWAP_PARAMETERS:
        return tuple(names)
    clouds = [Cloud.of(run, columns).thinned(2000) for run in runs]

    def parts(basis: Sequence[int]) -> list[Cloud]:
        return [cloud.with_values(cloud.values[:, basis]) for cloud in clouds]

    def curvature(basis: Sequence[int]) -> float:
        try:
            return sum(map(skewness, parts(basis)))
        except np.linalg.LinAlgError:
            return np.inf

    basis = list(range(len(names)))
    score = curvature(basis)
    if score < 0.1:
        return tuple(names)
    # Across the narrowest posterior every relation is nearly linear, so it shows what determines what.
    narrow = clouds[int(np.argmin([part.log_volume for part in parts(basis)]))]
    candidates = [i for i in range(len(names), len(columns)) if narrow.unexplained(i, basis) < 1e-3]
    correlation = narrow.covariance / np.outer(*[np.sqrt(np.diag(narrow.covariance))] * 2)

    def thinnest(basis: Sequence[int]) -> float:
        return float(np.linalg.eigvalsh(correlation[np.ix_(basis, basis)])[0])

    while score > 0.1:
        swaps = ([*basis[:at], new, *basis[at + 1 :]] for new in candidates for at in range(len(basis)))
        best = min(((curvature(swap), swap) for swap in swaps if thinnest(swap) > 1e-4), default=None)
        if best is None or best[0] > 0.7 * score:
            break
        score, basis = best
    return tuple(columns[i] for i in basis)
