"""SH0ES, as of 2018."""

from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods.measurement import measurement

ENTRY = Entry(
    summary="H0 from the distance ladder",
    citation="Riess et al. 2018 (arXiv:1801.01120)",
    build=lambda theory: [measurement("H0", 73.45, 1.66)],
    reads=("H0",),
    overlaps=("the SH0ES distance ladder",),
)
