"""SH0ES, as of 2022."""

from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods.measurement import measurement

ENTRY = Entry(
    summary="H0 from the distance ladder",
    citation="Riess et al. 2022 (arXiv:2112.04510)",
    build=lambda theory: [measurement("H0", 73.04, 1.04)],
    reads=("H0",),
    overlaps=("the SH0ES distance ladder",),
)
