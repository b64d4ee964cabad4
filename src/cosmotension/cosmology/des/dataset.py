"""The dataset `des_y1`: one likelihood, on either CAMB or its emulator."""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.dataset import Dataset
from cosmotension.core.distributions import TruncatedNormal, Uniform
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior
from cosmotension.cosmology.background import hubble_constant
from cosmotension.cosmology.des import emulator
from cosmotension.cosmology.des.limber import ExactTheory, Theory
from cosmotension.cosmology.des.survey import Survey, read_survey
from cosmotension.cosmology.des.windows import BIASES, CALIBRATIONS, Windows
from cosmotension.cosmology.emulator import DomainCheck, load_weights
from cosmotension.cosmology.lcdm import MATTER
from cosmotension.cosmology.likelihood import Likelihood

CITATION = "DES Collaboration (Abbott et al.) 2018, arXiv:1708.01530"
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

    def __init__(self, survey: Survey, theory: Theory) -> None:
        self.theory, self.windows = theory, Windows(survey, theory)
        # Residuals lie in the span of the predictions and the data, so χ² needs only those directions.
        whiten = np.linalg.inv(np.linalg.cholesky(survey.covariance))
        axes, _ = np.linalg.qr(whiten @ np.column_stack([theory.span[survey.selection], survey.values]))
        self.modes = np.zeros((survey.size, axes.shape[1]), theory.bases[0].dtype)
        self.modes[survey.selection] = whiten.T @ axes
        self.data = survey.values @ whiten.T @ axes

    def __call__(self, p: Columns) -> Floats:
        columns = {name: p[name] for name in ("ombh2", "omch2", "logA", "ns", *NUISANCE.names)}
        columns["H0"] = hubble_constant(p)
        chi_squared = np.empty(len(columns["H0"]))
        for start in range(0, len(chi_squared), CHUNK):
            chunk = {name: column[start : start + CHUNK] for name, column in columns.items()}
            chi_squared[start : start + CHUNK] = self._chi_squared(chunk)
        return -chi_squared / 2

    def _chi_squared(self, p: Columns) -> Floats:
        tables = self.theory(p)
        residuals = self.windows.correlations(p, tables) @ self.modes - self.data
        return np.asarray(np.einsum("ij,ij->i", residuals, residuals) + tables.penalty)


def des_y1(*, exact: bool = False) -> Dataset:
    """DES Y1's 3x2pt likelihood, with the priors of its nuisance parameters."""
    survey = read_survey()
    theory: Theory
    if exact:
        theory, check = ExactTheory(survey), None
    else:
        theory = emulated = emulator.EmulatedTheory(load_weights("des_y1"))
        check = DomainCheck("des_y1", emulated.excess, str(emulator.DOMAIN))
    likelihood = Likelihood("des_y1", MATTER, [ThreeByTwo(survey, theory)], NUISANCE.names)
    return Dataset(likelihood, prior=NUISANCE, name="des_y1", check=check, citation=CITATION)
