"""Planck 2018's TT, TE and EE at ℓ ≥ 30, and its TT and EE below."""

from cosmotension.core.gaussian_data import Part
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import planck
from cosmotension.cosmology.parameters import CMB
from cosmotension.cosmology.theory.camb_cmb import KINDS
from cosmotension.cosmology.theory.interface import Theory


def build(theory: Theory) -> list[Part]:
    return [planck.band_powers(theory, planck.plik_lite(2018, KINDS), planck.low_ell_2018())]


ENTRY = Entry(
    summary="Planck 2018 TT, TE and EE (plik_lite), with low-ℓ TT and EE",
    citation="Planck 2018 V (arXiv:1907.12875); Prince & Dunkley 2021 (arXiv:2104.05715)",
    build=build,
    reads=CMB,
    uses=("cmb_extended",),
    overlaps=(planck.SPECTRA, planck.LOW_ELL),
    file_prefixes=("planck_lite/planck2018", "planck_low/"),
    nuisance=planck.CALIBRATION,
)
