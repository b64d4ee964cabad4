"""What DES Y1 measured: 457 correlations, their covariance, and the galaxies' redshifts."""

from dataclasses import dataclass
from itertools import combinations_with_replacement, product

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.cosmology.downloads import fetch

SOURCES = ("src0", "src1", "src2", "src3")
LENSES = ("lens0", "lens1", "lens2", "lens3", "lens4")
Z_STEP = 0.01
Z = 0.0051 + Z_STEP * np.arange(352)  # DES's grid, to one step past its last source


@dataclass(frozen=True)
class Probe:
    """Pairs of tracers, and the correlations measured for them: table name to order of Bessel function."""

    pairs: tuple[tuple[str, ...], ...]
    correlations: dict[str, int]


PROBES = {
    "shear": Probe(
        tuple(combinations_with_replacement(SOURCES, 2)),
        {"galaxy_shear_xi_plus": 0, "galaxy_shear_xi_minus": 4},
    ),
    "gammat": Probe(tuple(product(LENSES, SOURCES)), {"galaxy_shearDensity_xi_t": 2}),
    "wtheta": Probe(tuple(zip(LENSES, LENSES, strict=True)), {"galaxy_density_xi": 0}),
}


@dataclass(frozen=True, eq=False)
class Survey:
    """The data, in the order ξ+, ξ−, γ_t, w.

    counts: n(z) of the sources and then the lenses, on `Z`.
    scales: for each probe, the (Bessel order, θ in radians) that any of its pairs uses.
    selection: where the data lie among the `size` correlations of every probe, pair and scale.
    """

    values: Floats
    covariance: Floats
    counts: Floats
    scales: tuple[Floats, ...]
    selection: Ints
    size: int


def read_survey() -> Survey:
    from astropy.io import fits

    # The pairs' own mean angles differ by under 0.1%; CosmoMC uses these for all.
    arcmin = np.loadtxt(fetch("des_y1/DES_1YR_final_theta_bins.dat"))
    with fits.open(fetch("des_y1/des_y1_3x2pt_sacc_data.fits"), memmap=False) as sacc:
        tables = {hdu.name.removeprefix("data:"): hdu.data for hdu in sacc if hdu.name.startswith("data:")}
        counts = [sacc[f"tracer:NZ:{tracer}"].data["nz"][: len(Z)] for tracer in SOURCES + LENSES]
        covariance = np.array(sacc["covariance"].data, dtype=float)

    place_in_file = {key: i for i, key in enumerate((n, r) for n in tables for r in range(len(tables[n])))}
    values, order, scales, selection, start = [], [], [], [], 0
    for probe in PROBES.values():
        points = []
        for name, bessel in probe.correlations.items():
            for row, (first, second, value, theta) in enumerate(tables[name].tolist()):
                angle = np.radians(arcmin[np.abs(arcmin - theta).argmin()] / 60)
                points.append((probe.pairs.index((first, second)), (bessel, angle)))
                values.append(value)
                order.append(place_in_file[name, row])
        used = sorted({scale for _, scale in points})
        selection += [start + pair * len(used) + used.index(scale) for pair, scale in points]
        scales.append(np.array(used))
        start += len(probe.pairs) * len(used)
    return Survey(
        np.array(values),
        covariance[np.ix_(order, order)],
        np.array(counts, dtype=float),
        tuple(scales),
        np.array(selection),
        start,
    )
