"""The H0 Distance Network's consensus of local distance indicators."""

from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods.measurement import measurement

ENTRY = Entry(
    summary="H0 from the local distance network",
    citation="H0DN Collaboration 2025 (arXiv:2510.23823)",
    build=lambda theory: [measurement("H0", 73.50, 0.81)],
    reads=("H0",),
    overlaps=("the SH0ES distance ladder",),
)
