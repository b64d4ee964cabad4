"""Pantheon+ with the 77 light curves that SH0ES's Cepheids calibrate, which measures H0."""

from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods import pantheon
from cosmotension.cosmology.likelihoods.supernovae import NEARBY_SUPERNOVAE, hubble_diagram, remembered
from cosmotension.cosmology.parameters import BACKGROUND

ENTRY = Entry(
    summary="Pantheon+ supernovae, calibrated by SH0ES's Cepheids",
    citation="Brout et al. 2022 (arXiv:2202.04077); Riess et al. 2022 (arXiv:2112.04510)",
    build=lambda theory: [hubble_diagram(theory, remembered(pantheon.with_calibrators, pantheon.FOLDER))],
    reads=BACKGROUND,
    overlaps=(NEARBY_SUPERNOVAE, "the SH0ES distance ladder"),
    file_prefixes=(pantheon.FOLDER,),
)
