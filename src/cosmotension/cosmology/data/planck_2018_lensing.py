"""Planck 2018's lensing potential, marginalised over the CMB spectra: the same alone as beside them."""

from cosmotension.core.gaussian_data import Part
from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import lensing
from cosmotension.cosmology.theory.camb_cmb import STANDARD
from cosmotension.cosmology.theory.interface import Theory


def build(theory: Theory) -> list[Part]:
    (windows,) = lensing.planck_windows("window") + lensing.planck_windows("CMBmarged_lens_delta_window")
    return [Part.gaussian(*lensing.planck_data("_CMBmarged"), theory.lensing_potential(windows, STANDARD))]


ENTRY = Entry(
    summary="Planck 2018 CMB lensing, marginalised over the CMB spectra",
    citation="Planck 2018 VIII (arXiv:1807.06210)",
    build=build,
    reads=lensing.READS,
    uses=("lensing",),
    overlaps=(lensing.SKY,),
    file_prefixes=tuple(f"{lensing.PLANCK_FILES}_{end}" for end in ("bandpowers", "window", "CMBmarged_")),
)
