"""Pantheon+'s 1590 light curves in the Hubble flow."""

from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import pantheon
from cosmotension.cosmology.likelihoods.supernovae import NEARBY_SUPERNOVAE, hubble_diagram, remembered
from cosmotension.cosmology.parameters import BACKGROUND

ENTRY = Entry(
    summary="Pantheon+ supernovae, with their magnitude marginalised",
    citation="Brout et al. 2022 (arXiv:2202.04077); Scolnic et al. 2022 (arXiv:2112.03863)",
    build=lambda theory: [hubble_diagram(theory, remembered(pantheon.hubble_flow, pantheon.FOLDER))],
    reads=BACKGROUND,
    overlaps=(NEARBY_SUPERNOVAE,),
    file_prefixes=(pantheon.FOLDER,),
)
