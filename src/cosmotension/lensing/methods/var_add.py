"""Variance addition: unlens the observed ellipticity, and add the noise's variance to the population's."""

import math

from cosmotension.core.arrays import Complexes, Floats
from cosmotension.core.compiled import kernel
from cosmotension.lensing.methods.rings import fold


@kernel()
def var_add(e: Complexes, g: Complexes, noise: Floats, precision: Floats, out: Floats, chi: bool) -> None:
    """Fill `out` with the log of N₂(f_g⁻¹(e); σ² + s²) times the Jacobian of f_g⁻¹."""
    for i in range(len(out)):
        margin, x, y, _ = fold(e[i], g[i], chi)
        image = 1.0 - margin  # of z = 0
        squeeze = margin * (1.0 + image)
        if chi:
            inverse = 1.0 / (1.0 - image * x) ** 2
            r2 = ((x - image) ** 2 + squeeze * y * y) * inverse
            jacobian = squeeze * inverse * math.sqrt(squeeze * inverse)
        else:
            inverse = 1.0 / ((1.0 - image * x) ** 2 + (image * y) ** 2)
            r2 = ((x - image) ** 2 + y * y) * inverse
            jacobian = (squeeze * inverse) ** 2
        weight = precision[i] / (1.0 + precision[i] * noise[i] * noise[i])
        log_p = math.log(jacobian * weight / (2.0 * math.pi)) - 0.5 * weight * r2
        out[i] = log_p if inverse < math.inf else -math.inf
