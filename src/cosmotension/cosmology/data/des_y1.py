"""The dataset `des_y1`: one likelihood, on either CAMB or its emulator."""

from collections.abc import Iterator

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import TruncatedNormal, Uniform
from cosmotension.core.gaussian_data import Part
from cosmotension.core.moments import whitener
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.parameters import MATTER
from cosmotension.cosmology.theory.background import with_hubble_constant
from cosmotension.cosmology.theory.des.limber import TableSource
from cosmotension.cosmology.theory.des.survey import Survey, read_survey
from cosmotension.cosmology.theory.des.windows import BIASES, CALIBRATIONS, Windows
from cosmotension.cosmology.theory.interface import Theory

CHUNK = 256  # points at a time, which keeps their tables in the processor's cache

NUISANCE = Prior(
    {
        **dict.fromkeys(BIASES, Uniform(0.8, 3)),
        **dict.fromkeys(CALIBRATIONS, TruncatedNormal(0.012, 0.023, -0.1, 0.1)),
        "DES_AIA": Uniform(-5, 5),
        "DES_alphaIA": Uniform(-5, 5),
        "DES_DzL1": TruncatedNormal(0.001, 0.008, -0.05, 0.05),
        "DES_DzL2": TruncatedNormal(0.002, 0.007, -0.05, 0.05),
        "DES_DzL3": TruncatedNormal(0.001, 0.007, -0.05, 0.05),
        "DES_DzL4": TruncatedNormal(0.003, 0.01, -0.05, 0.1),
        "DES_DzL5": TruncatedNormal(0, 0.01, -0.05, 0.1),
        "DES_DzS1": TruncatedNormal(-0.001, 0.016, -0.1, 0.1),
        "DES_DzS2": TruncatedNormal(-0.019, 0.013, -0.1, 0.1),
        "DES_DzS3": TruncatedNormal(0.009, 0.011, -0.1, 0.1),
        "DES_DzS4": TruncatedNormal(-0.018, 0.022, -0.1, 0.1),
    }
)


class ThreeByTwo:
    """−χ²/2 of the 457 points."""

    def __init__(self, survey: Survey, theory: TableSource) -> None:
        self.theory, self.windows = theory, Windows(survey, theory)
        # Residuals lie in the span of the predictions and the data, so χ² needs only those directions.
        whiten = whitener(survey.covariance).T
        axes, _ = np.linalg.qr(whiten @ np.column_stack([theory.span[survey.selection], survey.values]))
        self.modes = np.zeros((survey.size, axes.shape[1]), theory.bases[0].dtype)
        self.modes[survey.selection] = whiten.T @ axes
        self.data = survey.values @ whiten.T @ axes

    def _chunks(self, p: Columns) -> Iterator[tuple[Floats, Floats | float]]:
        columns = with_hubble_constant(p)
        for start in range(0, len(columns["H0"]), CHUNK):
            chunk = {name: column[start : start + CHUNK] for name, column in columns.items()}
            tables = self.theory(chunk)
            yield self.windows.correlations(chunk, tables) @ self.modes - self.data, tables.penalty

    def residuals(self, p: Columns) -> Floats:
        """The whitened residuals, in the directions that hold them."""
        return np.vstack([residuals for residuals, _ in self._chunks(p)])

    def __call__(self, p: Columns) -> Floats:
        chi_squared = [np.einsum("ij,ij->i", each, each) + penalty for each, penalty in self._chunks(p)]
        return np.asarray(-np.concatenate(chi_squared) / 2)


def build(theory: Theory) -> list[Part]:
    survey = read_survey()
    likelihood = ThreeByTwo(survey, theory.des_tables(survey))
    return [Part(likelihood.residuals, len(survey.values), log_likelihood=likelihood)]


ENTRY = Entry(
    summary="DES Y1 galaxy clustering and weak lensing (3x2pt)",
    citation="DES Collaboration 2018 (arXiv:1708.01530)",
    build=build,
    reads=MATTER,
    uses=("des",),
    overlaps=("DES's galaxies",),
    file_prefixes=("des_y1/",),
    nuisance=NUISANCE,
)
