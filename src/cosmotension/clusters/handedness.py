"""Which way a catalogue's axes point and turn. With the wrong answer the signal all but vanishes."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cosmotension.clusters.galaxies import HANDEDNESSES, Sources
from cosmotension.clusters.interpolation import TOLERANCE, Surface
from cosmotension.clusters.likelihood import ClusterLikelihood
from cosmotension.clusters.shear_profile import amplitude
from cosmotension.core.arrays import Bools, Complexes
from cosmotension.core.errors import InputError
from cosmotension.core.prior import Prior

DECISIVE = math.log(100)
_EVIDENCE_TOLERANCE = 0.03
_WRONG_AXES = 4.5  # σ
_NEGLIGIBLE_LOSS = 0.002  # of the shear, from taking the wrong north


class Handedness(NamedTuple):
    name: str
    basis: str
    """`stated`, `evidence`, or `undecided`."""
    log_odds: float
    """log Z with this handedness, less log Z with the other."""

    @property
    def other(self) -> str:
        return HANDEDNESSES[self.name == HANDEDNESSES[0]]


def surface_of(sources: Sources, samples: Bools, prior: Prior, tolerance: float = TOLERANCE) -> Surface:
    return Surface(ClusterLikelihood(sources).sums, samples, prior, tolerance)


def choose_north(sources: Sources) -> Sources:
    """Point y north at each galaxy, as surveys do, or north at the centre, as one image's pixels do.

    The two differ only near a pole. There the stronger signal wins: the worse a mistake, the plainer it is.
    """
    fixed = -sources.position.conj() / sources.position
    fixed = fixed if sources.handedness == "west" else fixed.conj()
    if np.mean((fixed * sources.tangent.conj()).real) > 1 - _NEGLIGIBLE_LOSS:
        return sources
    frames = {"each galaxy": sources, "the centre": replace(sources, tangent=fixed)}
    signals = {
        place: max(amplitude(frame.with_handedness(name)).real for name in HANDEDNESSES)
        for place, frame in frames.items()
    }
    best, other = sorted(signals, key=signals.__getitem__, reverse=True)
    north = (
        f"at {best} (a signal of {signals[best]:.1f}σ, against {signals[other]:.1f}σ for north at {other})"
    )
    return replace(frames[best], north=north)


def choose_handedness(
    sources: Sources, prior: Prior, stated: str | None, samples: Bools | None = None
) -> tuple[Handedness, Surface | None]:
    """The handedness; and its surface for `samples`, which begin with all galaxies, if that was made."""
    signals = {name: amplitude(sources.with_handedness(name)) for name in HANDEDNESSES}
    _refuse_turned_axes(np.array(list(signals.values())), sources.catalogue.source)
    likelier = sources.with_handedness(stated or max(signals, key=lambda name: signals[name].real)).handedness
    everyone = np.ones((1, len(sources)), dtype=bool)
    surfaces = {
        name: surface_of(sources.with_handedness(name), samples, prior)
        if name == likelier and samples is not None
        else surface_of(sources.with_handedness(name), everyone, prior, _EVIDENCE_TOLERANCE)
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
    return chosen, surfaces[name] if name == likelier and samples is not None else None


def _refuse_turned_axes(signals: Complexes, source: str) -> None:
    """A strong signal that is radial or crossed under both handednesses means that the columns are wrong."""
    radial, cross = -signals.real.min(), abs(signals.imag).max()
    if max(radial, cross) > max(_WRONG_AXES, 1.5 * signals.real.max()):
        cause = (
            f"radial, at {radial:.1f}σ. The x axis may point north: change the sign of e1"
            if radial > cross
            else f"turned by 45°, at {cross:.1f}σ. The components may be swapped: check --columns"
        )
        raise InputError(f"{source}: the shear about this position is {cause}.")
