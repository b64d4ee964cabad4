"""The tracers' windows in redshift, through which all 20 nuisance parameters enter."""

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.theory.des.limber import Reals, Tables, TableSource
from cosmotension.cosmology.theory.des.survey import SOURCES, Z_STEP, Survey, Z

SHIFTS = (*(f"DES_DzS{i}" for i in (1, 2, 3, 4)), *(f"DES_DzL{i}" for i in (1, 2, 3, 4, 5)))
CALIBRATIONS = tuple(f"DES_m{i}" for i in (1, 2, 3, 4))
BIASES = tuple(f"DES_b{i}" for i in (1, 2, 3, 4, 5))
MAX_SHIFT = 0.5
ALIGNMENT_PIVOT = 0.62
ALIGNMENT_UNIT = 0.0134  # C1 ρ_crit


class Windows:
    """Turns a theory's tables and the nuisance parameters into correlations."""

    def __init__(self, survey: Survey, theory: TableSource) -> None:
        from scipy.ndimage import spline_filter1d

        real, z = theory.bases[0].dtype, Z[theory.nodes]
        # Where nodes are sparse, each takes its share of the galaxies on either side.
        shares = np.array([np.interp(Z, z, row) for row in np.eye(len(z))])
        widths = shares.sum(axis=1)
        padding = round(MAX_SHIFT / Z_STEP) + 2
        splines = spline_filter1d(np.pad(survey.counts, ((0, 0), (padding, padding))))
        splines[np.abs(splines) < 1e-9] = 0  # their squares would be subnormal, and slow
        shifted = np.lib.stride_tricks.sliding_window_view(splines, len(Z), axis=1)

        self.counts = (shifted @ shares.T / widths).astype(real)
        self.widths = (Z_STEP * widths).astype(real)
        self.bases = tuple((widths[:, None] * basis).astype(real, order="C") for basis in theory.bases)
        self.evolution = np.log((1 + z) / (1 + ALIGNMENT_PIVOT)).astype(real)

    def correlations(self, p: Columns, tables: Tables) -> Reals:
        """The correlation of every probe, pair and scale, (n, survey.size)."""
        from cosmotension.cosmology.theory.des.kernels import correlate

        shifts = np.array([p[name] for name in SHIFTS], dtype=float)
        if not np.abs(shifts).max() <= MAX_SHIFT:
            name = SHIFTS[np.abs(shifts).max(axis=1).argmax()]
            raise InputError(f"{name} must lie within ±{MAX_SHIFT}; DES's own limits are ±0.1 at most.")
        scales = np.array([p[name] for name in CALIBRATIONS + BIASES], dtype=float)
        scales[: len(SOURCES)] += 1
        real = self.evolution.dtype
        alignment = np.exp(p["DES_alphaIA"].astype(real)[:, None] * self.evolution)
        alignment *= (ALIGNMENT_UNIT * p["DES_AIA"]).astype(real)[:, None]
        return correlate(
            self.counts, self.widths, self.bases, shifts, scales, alignment, tables.geometry, tables.kernels
        )
