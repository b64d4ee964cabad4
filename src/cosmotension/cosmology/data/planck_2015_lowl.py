"""Planck 2015's TT at ℓ < 30.

It exists to count those multipoles a second time beside `planck_2015`, as Handley & Lemos (2019) seem to
have done. So that pair is allowed.
"""

from cosmotension.core.gaussian_data import Term
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import planck
from cosmotension.cosmology.parameters import CMB
from cosmotension.cosmology.theory.interface import Theory


def build(theory: Theory) -> list[Term]:
    return [planck.band_powers(theory, planck.low_ell_2015())]


ENTRY = Entry(
    summary="Planck 2015 TT at ℓ < 30 alone",
    citation="Planck 2015 XI (arXiv:1507.02704); Prince & Dunkley 2019 (arXiv:1909.05869)",
    build=build,
    reads=CMB,
    uses=("cmb",),
    overlaps=(planck.LOW_ELL,),
    file_prefixes=("planck_lite/planck2015_low_ell",),
    nuisance=planck.CALIBRATION,
)
