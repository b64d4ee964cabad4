"""Big bang nucleosynthesis."""

from cosmotension.cosmology.entry import Entry
from cosmotension.cosmology.likelihoods.measurement import measurement

ENTRY = Entry(
    summary="The baryon density from nucleosynthesis",
    citation="Schöneberg 2024 (arXiv:2401.15054)",
    build=lambda theory: [measurement("ombh2", 0.02218, 0.00055)],
    reads=("ombh2",),
    overlaps=("the primordial abundances",),
)
