"""The compiled sum over redshift. One point's arrays fit in the processor's nearest cache."""

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.compiled import kernel
from cosmotension.cosmology.theory.des.limber import Reals
from cosmotension.cosmology.theory.des.survey import LENSES, PROBES, SOURCES, Z_STEP

N_SOURCES, N_LENSES = len(SOURCES), len(LENSES)
N_PAIRS = tuple(len(probe.pairs) for probe in PROBES.values())
FUSED = {"contract"}


@kernel(fastmath=FUSED, inline="always")
def _shift(counts: Reals, shift: float, scale: float, out: Reals) -> None:
    """scale × n(z − shift), from its cubic B-splines at whole steps of shift, (step, z)."""
    position = len(counts) // 2 - shift / Z_STEP
    step, real = int(position), out.dtype.type
    t, u = position - step, step + 1 - position
    a, b = real(scale / 6 * u**3), real(scale / 6 * (4 - 6 * t**2 + 3 * t**3))
    d, c = real(scale / 6 * t**3), real(scale / 6 * (4 - 6 * u**2 + 3 * u**3))
    near = counts[step - 1 : step + 3]
    for z in range(len(out)):
        out[z] = a * near[0, z] + b * near[1, z] + c * near[2, z] + d * near[3, z]


@kernel(fastmath=FUSED, inline="always")
def _shear_window(counts: Reals, widths: Reals, geometry: Reals, alignment: Reals, out: Reals) -> None:
    """Lensing by the matter in front of the sources, less their intrinsic alignment."""
    chi, lensing, clumping = geometry[0], geometry[1], geometry[2]
    for z in range(len(out)):
        out[z] = counts[z] * widths[z] / chi[z]
    # The efficiency, Σ n(z') Δz' (1 − χ / χ') over z' > z, is two running sums.
    behind = behind_over_chi = out.dtype.type(0)
    for back in range(len(out)):
        at = np.uintp(len(out) - 1 - back)  # unsigned, so that Numba does not test for wrapping
        behind += counts[at] * widths[at]
        behind_over_chi += out[at]
        out[at] = behind - chi[at] * behind_over_chi
    for z in range(len(out)):
        out[z] = lensing[z] * out[z] - alignment[z] * clumping[z] * counts[z]


@kernel(fastmath=FUSED, inline="always")
def _multiply(first: Reals, second: Reals, out: Reals) -> None:
    for z in range(len(out)):
        out[z] = first[z] * second[z]


@kernel(fastmath=FUSED)
def correlate(
    counts: Reals,
    widths: Reals,
    bases: tuple[Reals, ...],
    shifts: Floats,
    scales: Floats,
    alignment: Reals,
    geometry: Reals,
    kernels: tuple[Reals, ...],
) -> Reals:
    """Σ_z W_i(z) W_j(z) K(z, θ) for every probe, pair and scale, with K = basis @ kernel.

    shifts, scales: (tracer, n), of Δz, and of 1 + m for a source or the bias for a lens.
    alignment: (n, z), the intrinsic alignments' amplitude but for its factor Ω_m / D(z).
    """
    real, size = counts.dtype, len(widths)
    galaxies, sources = np.empty(size, real), np.empty((N_SOURCES, size), real)
    products = [np.empty((N_PAIRS[i], size), real) for i in range(3)]
    moments = [np.empty((N_PAIRS[i], bases[i].shape[1]), real) for i in range(3)]
    shear, gammat, wtheta = products[0], products[1], products[2]
    result = np.empty((len(geometry), sum([N_PAIRS[i] * kernels[i].shape[2] for i in range(3)])), real)

    for point in range(len(geometry)):
        for i in range(N_SOURCES):
            _shift(counts[i], shifts[i, point], scales[i, point], galaxies)
            _shear_window(galaxies, widths, geometry[point], alignment[point], sources[i])
        pair = 0
        for i in range(N_SOURCES):
            for j in range(i, N_SOURCES):
                _multiply(sources[i], sources[j], shear[pair])
                pair += 1
        for i in range(N_LENSES):
            tracer = N_SOURCES + i
            _shift(counts[tracer], shifts[tracer, point], scales[tracer, point], galaxies)
            _multiply(galaxies, galaxies, wtheta[i])
            for j in range(N_SOURCES):
                _multiply(galaxies, sources[j], gammat[i * N_SOURCES + j])

        start = 0
        for i in range(3):
            end = start + N_PAIRS[i] * kernels[i].shape[2]
            np.dot(products[i], bases[i], moments[i])
            np.dot(moments[i], kernels[i][point], result[point, start:end].reshape(N_PAIRS[i], -1))
            start = end
    return result
