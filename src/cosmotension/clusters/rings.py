"""The shapes compressed to one Gaussian number per ring, to which the line of sight can be added as noise.

Each galaxy's log L is expanded about the best halo. The sum of its derivatives over a ring holds what the
ring knows of its shear, with the full precision of the marginal.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from cosmotension.clusters import tuning
from cosmotension.clusters.galaxies import Galaxies
from cosmotension.clusters.line_of_sight import line_of_sight_covariance
from cosmotension.clusters.shape_likelihoods import Halo, ShapeLikelihood, shear_slopes
from cosmotension.core.arrays import Bools, Floats
from cosmotension.runs.fit import Fit


@dataclass(frozen=True, eq=False)
class Expansion:
    """Each galaxy's log L about one halo, in the logarithm of the halo's density.

    Attributes:
        galaxies: The galaxies.
        halo: Where the expansion is made.
        score: The derivative of each log L.
        slope: The derivative of each mean shear.
        precision: What each shape knows of its shear: the Fisher information.
    """

    galaxies: Galaxies
    halo: Halo
    score: Floats
    slope: Floats
    precision: Floats

    @classmethod
    def of(cls, likelihood: ShapeLikelihood, halo: Halo) -> "Expansion":
        """The expansion of a likelihood."""
        galaxies = likelihood.galaxies
        score, slope = likelihood.scores(halo), shear_slopes(galaxies, halo)
        precision = galaxies.linear_shears()[1]
        # The marginal knows more than a weighted mean does, by a factor that the scores' variance measures.
        gamma = galaxies.cluster.kappa_gamma(galaxies.radius, *halo)[1].clip(1e-12)
        gain = np.sum((score / gamma) ** 2) / np.sum(precision * (slope / gamma) ** 2)
        return cls(
            galaxies, halo, score, slope, precision * (1 if galaxies.population is None else max(gain, 1))
        )


class Rings:
    """The shear in rings, or in each ring's two parts, in units of its shape noise.

    Attributes:
        part: The part that each of these cells belongs to.
        whitener: The symmetric matrix that makes the cells independent despite the line of sight.
        least_weight: The smallest eigenvalue of its square.
    """

    def __init__(self, expansion: Expansion, line_of_sight: bool, second_part: Bools | None = None) -> None:
        galaxies, slope = expansion.galaxies, expansion.slope
        self._cluster, log_radius = galaxies.cluster, np.log(galaxies.radius)
        weight = expansion.precision * slope
        label = 2 * np.floor(log_radius / tuning.RING_WIDTH).astype(np.int64)
        label += 0 if second_part is None else second_part
        # Unlensed galaxies have no weight, so they can join any cell.
        label[weight == 0] = label[abs(weight).argmax()]
        labels, cell = np.unique(label, return_inverse=True)
        self.part = labels % 2

        def mean(values: Floats) -> Floats:
            return np.asarray(np.bincount(cell, abs(weight) * values) / np.bincount(cell, abs(weight)))

        self._radius = np.exp(mean(log_radius))
        self._bend = mean(galaxies.beta * galaxies.bend) / mean(galaxies.beta)
        root_information = np.sqrt(np.bincount(cell, weight * slope))
        shear, shear_slope = self._shear(*np.array(expansion.halo)[:, None])
        self._per_shear = root_information / shear_slope[0]
        self._data = np.bincount(cell, expansion.score) / root_information + self._per_shear * shear[0]

        covariance = np.eye(len(labels))
        if line_of_sight:
            structure = line_of_sight_covariance(galaxies, weight, cell, self._radius, self.part)
            covariance += structure / np.outer(root_information, root_information)
        variances, axes = np.linalg.eigh(covariance)
        self.whitener = axes / np.sqrt(variances) @ axes.T
        self.least_weight = float(1 / variances.max())

    def residuals(self, log10_mass: Floats, concentration: Floats) -> Floats:
        """Each cell's shear less each halo's, (halo, cell), in units of the shape noise."""
        return np.asarray(self._data - self._per_shear * self._shear(log10_mass, concentration)[0])

    def log_l(self, log10_mass: Floats, concentration: Floats, part: int | None = None) -> Floats:
        """−χ²/2 of all cells, or of one part's. The parts are independent, and add to the whole."""
        whitener = self.whitener if part is None else self.whitener[:, self.part == part]
        return np.asarray(-np.sum((self.residuals(log10_mass, concentration) @ whitener) ** 2, axis=1) / 2)

    def goodness_of_fit(self, log10_mass: Floats, concentration: Floats) -> Fit | None:
        """That of the best among some halos, or None if there are too few rings to judge."""
        chi2, dof = float(-2 * self.log_l(log10_mass, concentration).max()), len(self.part) - 2
        return Fit(chi2, dof, float(chdtrc(dof, chi2))) if dof > 0 else None

    def _shear(self, log10_mass: Floats, concentration: Floats) -> tuple[Floats, Floats]:
        """g / ⟨β⟩ in each cell, and its derivative in the logarithm of the halo's density.

        Only changes from the best halo matter, so 1 / (1 − κ) is cut to a series, which has no pole.
        """
        kappa, gamma = self._cluster.kappa_gamma(self._radius, log10_mass[:, None], concentration[:, None])
        k = self._bend * kappa
        return gamma * (1 + k * (1 + k * (1 + k))), gamma * (1 + k * (2 + k * (3 + 4 * k)))


class WithLineOfSight:
    """The shapes' likelihood, with the line of sight integrated out.

    In the rings' residuals u, the shapes give −u·u/2 and the answer is −u·W²u/2. Adding the difference would
    need the two to cancel exactly. So the shapes keep the weight λ that W² has in every direction, and the
    rings supply the rest, −u·(W² − λ)u/2, which is never positive.
    """

    def __init__(self, shapes: ShapeLikelihood, rings: Rings, halo: Halo) -> None:
        self.shapes, self.rings, self.halo = shapes, rings, halo
        self.share = rings.least_weight
        best = np.array(halo)[:, None]
        self.best_log_l = float(shapes(*best)[0])
        within_rings = self.best_log_l + np.sum(rings.residuals(*best) ** 2) / 2
        self._constant = (1 - self.share) * within_rings + np.linalg.slogdet(rings.whitener).logabsdet

    def __call__(self, log10_mass: Floats, concentration: Floats) -> Floats:
        return self.share * self.shapes(log10_mass, concentration) + self.rest(log10_mass, concentration)

    def rest(self, log10_mass: Floats, concentration: Floats) -> Floats:
        """All but the shapes' own term."""
        u = self.rings.residuals(log10_mass, concentration)
        chi2 = np.sum((u @ self.rings.whitener) ** 2 - self.share * u**2, axis=1)
        return np.asarray(self._constant - chi2 / 2)
