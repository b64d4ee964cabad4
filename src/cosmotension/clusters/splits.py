"""Ways to cut a catalogue in two, each of which a systematic error would set at odds."""

from typing import Any, NamedTuple

import numpy as np

from cosmotension.clusters.galaxies import Sources
from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.errors import InputError

FEWEST_IN_PART = 20
MAX_SPLITS = 8


class Split(NamedTuple):
    name: str
    labels: tuple[str, str]
    first: Bools


def splits_of(sources: Sources) -> tuple[list[Split], list[str]]:
    """The standard splits and the catalogue's own, and a warning for each that cannot be made."""
    if len(sources.catalogue.labels) > MAX_SPLITS:
        raise InputError(f"at most {MAX_SPLITS} columns can split a catalogue.")
    beta = sources.rule.moment(1)
    information = sources.linear_shears()[1] * beta**2
    signal = sources.cluster.kappa_gamma(sources.radius, 14.8, 4.0)[1]
    # The inner third of the signal, since members and a wrong centre act near the middle.
    radius = _quantile(sources.radius, information * signal**2, 1 / 3)
    radius = max(radius, np.sort(sources.radius[beta > 1e-3])[FEWEST_IN_PART])
    north, east = sources.position.imag > 0, sources.position.real > 0
    # A cluster at the edge of a field may have only one of the two halves.
    lopsided = abs(north.mean() - 0.5) > max(0.25, abs(east.mean() - 0.5))
    splits = [
        Split("radius", (f"inside {radius:.2g}′", f"outside {radius:.2g}′"), sources.radius <= radius),
        Split("sky", ("east", "west"), east) if lopsided else Split("sky", ("north", "south"), north),
    ]
    if np.ptp(beta) > 1e-4:
        splits.append(
            Split("redshift", ("near sources", "far sources"), beta <= _quantile(beta, information))
        )

    def is_usable(split: Split) -> bool:
        return (
            min(int(np.sum(part & (beta > 1e-3))) for part in (split.first, ~split.first)) >= FEWEST_IN_PART
        )

    few = f"leaves fewer than {FEWEST_IN_PART} lensed galaxies on one side"
    warnings = [
        f"the split by {each.name} {few}, and was not made." for each in splits if not is_usable(each)
    ]
    own = [_by_column(name, values) for name, values in sources.catalogue.labels.items()]
    if unusable := [each.name for each in own if not is_usable(each)]:
        raise InputError(f"a split by the column {unusable[0]!r} {few}.")
    return [*filter(is_usable, splits), *own], warnings


def _quantile(values: Floats, weights: Floats, share: float = 0.5) -> float:
    """The weighted quantile; or the value before it, if nothing lies above."""
    cut = np.quantile(values, share, weights=weights, method="inverted_cdf")
    return float(cut if cut < values.max() else values.max(where=values < cut, initial=-np.inf))


def _by_column(name: str, values: Any) -> Split:
    """Numbers split at their median, and words into the commonest and the rest."""
    if values.dtype.kind == "U":
        words, counts = np.unique(values, return_counts=True)
        word = words[counts.argmax()]
        rest = f"{name} = {words[words != word][0]}" if len(words) == 2 else f"other {name}"
        return Split(name, (f"{name} = {word}", rest), values == word)
    known = values[np.isfinite(values)]
    cut = _quantile(known, np.ones(len(known))) if len(known) else 0.0
    rest = " or missing" if len(known) < len(values) else ""
    return Split(name, (f"{name} ≤ {cut:.4g}", f"{name} > {cut:.4g}{rest}"), values <= cut)
