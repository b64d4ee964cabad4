"""Which way a catalogue's axes turn. With the wrong answer the signal all but vanishes."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from cosmotension.lensing.cluster_likelihood import ClusterLikelihood
from cosmotension.lensing.shear_profile import amplitude
from cosmotension.lensing.sources import HANDEDNESSES, Sources
from cosmotension.lensing.surfaces import Surface
from cosmotension.model.arrays import Bools
from cosmotension.model.errors import InputError
from cosmotension.model.prior import Prior

DECISIVE = math.log(100)
_WRONG_AXES = 4.5  # σ


class Handedness(NamedTuple):
    name: str
    basis: str
    """`stated`, `evidence`, or `undecided`."""
    log_odds: float
    """log Z with this handedness, less log Z with the other."""

    @property
    def other(self) -> str:
        return HANDEDNESSES[self.name == HANDEDNESSES[0]]


def choose_handedness(
    sources: Sources, prior: Prior, stated: str | None, samples: Bools | None = None
) -> tuple[Handedness, dict[str, Surface]]:
    """The handedness, and the likelihood's surface with each. The first of the `samples` is all galaxies."""
    sources = sources.with_handedness(stated or HANDEDNESSES[0])
    _refuse_turned_axes(sources)
    surfaces = {
        name: Surface(partial(ClusterLikelihood(sources.with_handedness(name)).sums, samples=samples), prior)
        for name in HANDEDNESSES
    }
    log_z = {name: surface.log_evidence() for name, surface in surfaces.items()}
    name = stated or max(log_z, key=log_z.__getitem__)
    log_odds = 2 * log_z[name] - sum(log_z.values())
    chosen = Handedness(
        name, "stated" if stated else "evidence" if log_odds > DECISIVE else "undecided", log_odds
    )
    if log_odds < -DECISIVE:
        raise InputError(
            f"{sources.catalogue.source} contradicts the stated handedness: log Z is {-log_odds:.1f} higher "
            f"with x pointing {chosen.other} than {name}. Give --handedness {chosen.other}, or leave it out."
        )
    return chosen, surfaces


def _refuse_turned_axes(sources: Sources) -> None:
    """A strong signal that is radial or crossed under both handednesses means that the columns are wrong."""
    signals = np.array([amplitude(sources.with_handedness(name)) for name in HANDEDNESSES])
    radial, cross = -signals.real.min(), abs(signals.imag).max()
    if max(radial, cross) > max(_WRONG_AXES, 1.5 * signals.real.max()):
        cause = (
            f"radial, at {radial:.1f}σ. The x axis may point north: change the sign of e1"
            if radial > cross
            else f"turned by 45°, at {cross:.1f}σ. The components may be swapped: check --columns"
        )
        raise InputError(f"{sources.catalogue.source}: the shear about this position is {cause}.")
