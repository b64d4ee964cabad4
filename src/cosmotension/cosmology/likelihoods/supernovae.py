"""Type Ia supernovae, with their common magnitude marginalised."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.polynomial import chebyshev

from cosmotension.core.arrays import Floats
from cosmotension.core.gaussian_data import Part
from cosmotension.core.parameters import Columns
from cosmotension.cosmology.downloads import sources
from cosmotension.cosmology.theory.interface import Theory

NEARBY_SUPERNOVAE = "the nearby Type Ia supernovae"
NODES = 24  # redshifts, between which the distance is interpolated
KNEE = 0.1  # the nodes are Chebyshev's in ln(z + KNEE)


class Compressed(NamedTuple):
    """χ² = |shape @ design − data|² + leftover, where shape is 5 log10(D_M / z) at the redshifts."""

    redshifts: Floats
    design: Floats
    data: Floats
    leftover: Floats
    supernovae: Floats  # how many there are


def compress(
    z: Floats, z_helio: Floats, magnitudes: Floats, covariance: Floats, known: Floats | None = None
) -> Compressed:
    """Thousands of supernovae as a few numbers with the same χ².

    The theory is 5 log10[(1 + z_helio) D_M(z) / 10 pc] plus an offset, or the `known` modulus of a calibrator
    plus the same offset. For the others, `known` is NaN.
    """
    from scipy.linalg import cholesky, qr, solve_triangular

    known = np.full(len(z), np.nan) if known is None else known
    in_flow = np.isnan(known)
    redshifts, interpolation = _interpolation(z[in_flow])
    weights = np.zeros((len(z), len(redshifts)))
    weights[in_flow] = interpolation
    rest = np.where(in_flow, 5 * np.log10((1 + z_helio) * z) + 25, known)

    columns = np.column_stack([np.ones(len(z)), weights, magnitudes - rest])
    whitened = solve_triangular(cholesky(covariance, lower=True), columns, lower=True)
    # A rotation keeps χ². After it, the offset can zero the first residual, and nothing changes the last.
    rotated = qr(whitened, mode="r")[0][1:, 1:]
    fitted, unfitted = rotated[: len(redshifts)], rotated[len(redshifts) :, -1]
    return Compressed(redshifts, fitted[:, :-1].T, fitted[:, -1], unfitted @ unfitted, np.array(len(z)))


def _interpolation(z: Floats) -> tuple[Floats, Floats]:
    """Nodes, and the matrix that takes a smooth function's values at them to those at `z`."""
    if len(z) <= NODES:
        return z, np.eye(len(z))
    x = np.log(z + KNEE)
    centre, half_width = (x.max() + x.min()) / 2, np.ptp(x) / 2
    nodes = chebyshev.chebpts1(NODES)
    at_nodes, at_z = (chebyshev.chebvander(each, NODES - 1) for each in (nodes, (x - centre) / half_width))
    return np.exp(centre + half_width * nodes) - KNEE, at_z @ np.linalg.inv(at_nodes)


def hubble_diagram(theory: Theory, sample: Compressed) -> Part:
    """The likelihood of a sample of supernovae."""
    residuals = partial(_residuals, theory, sample)
    return Part(residuals, points=int(sample.supernovae) - 1, leftover=float(sample.leftover))


def _residuals(theory: Theory, sample: Compressed, p: Columns) -> Floats:
    distance = theory.expansion(p, tuple(sample.redshifts.tolist())).distance
    distance /= sample.redshifts
    residuals = np.log(distance, out=distance) @ (5 / np.log(10) * sample.design)
    residuals -= sample.data
    return np.asarray(residuals)


def remembered(read: Callable[[], Compressed], folder: str) -> Compressed:
    """`read()`, which is kept in the user's cache, since a covariance of megabytes takes seconds to read.

    Its name there is a digest of the pinned files in `folder` and of the code that compresses them.
    """
    import pooch

    pins = [source.sha256 for name, source in sources().items() if name.startswith(folder)]
    code = [Path(file).read_bytes() for file in (__file__, inspect.getfile(read))]
    digest = hashlib.sha256(repr([read.__name__, pins, code]).encode()).hexdigest()
    path = Path(pooch.os_cache("cosmotension")) / "supernovae" / f"{digest}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), path.open("rb") as file:
        return Compressed(**np.load(file))
    sample = read()
    with suppress(OSError):  # a read-only home only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **sample._asdict())
    return sample
