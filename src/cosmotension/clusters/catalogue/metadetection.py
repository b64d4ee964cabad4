"""Metadetection's sheared copies of a catalogue. One is data, and the others measure its response."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from cosmotension.clusters import tuning
from cosmotension.clusters.catalogue.columns import TableFile
from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate

_UNSHEARED = ("noshear", "no_shear", "unsheared", "ns")
_SHEARED = ("1p", "1m", "2p", "2m")
_STRIPS = 20  # of sky, for the jackknife
_SAME_PLACE, _SAME_SHAPE = 0.5 / 3600, 0.05


def copy_name(label: str) -> str:
    """The copy that a label stands for: "noshear", "1p", "1m", "2p" or "2m"; or else nothing."""
    label = label.lower().removeprefix("sheared_").removeprefix("shear_")
    return "noshear" if label in _UNSHEARED else label if label in _SHEARED else ""


def copy_labels(file: TableFile) -> Any:
    """Which copy each row belongs to, or None if no column says so."""
    for name in file.names:
        column = file.table[name]
        is_text = column.ndim == 1 and isinstance(column[0], str | bytes)
        if is_text and copy_name(os.fsdecode(column[0]).strip()):
            labels, index = np.unique(file.words(name), return_inverse=True)
            copies = np.array([copy_name(label) for label in labels])
            if "noshear" in copies:
                return copies[index]
            if copies.astype(bool).all():
                raise InputError(f"{file.source} has only sheared copies ({name}). The data are `noshear`.")
    return None


def response_of_copies(columns: Mapping[str, Floats], copies: Any) -> Estimate | None:
    """R = (⟨e⟩₊ − ⟨e⟩₋) / 2Δg, averaged over the components; None if no pair of copies is there."""
    axes = [axis for axis in "12" if np.any(copies == f"{axis}p") and np.any(copies == f"{axis}m")]
    if not axes:
        return None
    weight = columns.get("weight", np.ones(len(copies)))
    edges = np.quantile(columns["dec"], np.linspace(0, 1, _STRIPS + 1)[1:-1])
    strip = np.searchsorted(edges, columns["dec"])

    def means(axis: str, sign: str) -> Floats:
        """The copy's mean shape, leaving out each strip in turn."""
        rows = copies == axis + sign
        total = np.bincount(strip[rows], weight[rows], _STRIPS)
        moment = np.bincount(strip[rows], (weight * columns[f"e{axis}"])[rows], _STRIPS)
        return np.asarray((moment.sum() - moment) / (total.sum() - total))

    change = np.mean([means(axis, "p") - means(axis, "m") for axis in axes], axis=0)
    responses = change / (2 * tuning.METADETECTION_STEP)
    return Estimate(float(responses.mean()), float(responses.std() * np.sqrt(_STRIPS - 1)))


def refuse_unlabelled_copies(columns: Mapping[str, Floats], source: str) -> None:
    """Refuse a catalogue in which most galaxies come again, with almost the same place and shape."""
    strip = np.argsort(columns["dec"])[: tuning.ROWS_AT_ONCE]
    scales = {"ra": _SAME_PLACE, "dec": _SAME_PLACE, "e1": _SAME_SHAPE, "e2": _SAME_SHAPE}
    points = np.column_stack([columns[role][strip] / scale for role, scale in scales.items()])
    nearest = KDTree(points).query(points, k=[2], distance_upper_bound=1)[0]
    if np.isfinite(nearest).mean() > 1 / 2:
        raise InputError(
            f"{source} has most galaxies more than once, with slightly different shapes. If those are "
            "metadetection's copies, add a column that labels them noshear, 1p, 1m, 2p and 2m. If not, keep "
            "one row per galaxy."
        )
