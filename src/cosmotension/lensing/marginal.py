"""P(e_obs | g): the likelihood of a galaxy's observed ellipticity, with its intrinsic one integrated out."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from cosmotension.core.arrays import Complexes, Floats
from cosmotension.core.errors import InputError, unknown
from cosmotension.lensing.arguments import bounded, common_shape, finite
from cosmotension.lensing.methods.exact import exact, radial_rules
from cosmotension.lensing.methods.laplace import gap_stack, laplace
from cosmotension.lensing.methods.rings import RINGS
from cosmotension.lensing.methods.var_add import var_add
from cosmotension.lensing.populations import GaussianPopulation, Population
from cosmotension.lensing.shear import MAX_SHEAR, is_chi

METHODS = ("exact", "laplace", "var_add")
NOISE_RANGE = (1e-5, 1e6)
MAX_ELLIPTICITY = 1e3
_BATCH = {"exact": 1024, "laplace": 16384, "var_add": 131072}  # a few milliseconds: worth a thread


def log_marginal(
    e_obs: ArrayLike,
    g: ArrayLike,
    noise: ArrayLike,
    population: Population,
    *,
    convention: str = "epsilon",
    method: str = "exact",
    workers: int | None = None,
) -> Floats:
    """log P(e_obs | g) = log ∫ d²z p(|z|) / 2π|z| · N₂(e_obs − f_g(z); noise²).

    Args:
        e_obs: The observed ellipticities, as e1 + 1j * e2.
        g: The reduced shears, also complex.
        noise: The standard deviation of the noise on each component.
        population: The intrinsic shapes. A Gaussian's `sigma` broadcasts with the three arrays.
        convention: "epsilon" or "chi".
        method: "exact", "laplace" (NaN where the integrand has no proper maximum) or "var_add".
        workers: The number of threads for large batches: by default, one per core.

    Returns:
        log P, in the shape to which the arguments broadcast.

    Raises:
        InputError: If a value is masked or out of range, or the shapes do not broadcast.
    """
    if method not in METHODS:
        raise unknown("method", str(method), METHODS)
    chi = is_chi(convention)
    shape, columns = _galaxies(e_obs, g, noise, population)
    if method == "var_add" and not isinstance(population, GaussianPopulation):
        raise InputError(f"method 'var_add' needs a GaussianPopulation, not {population}: use method='exact'")
    return _evaluate(method, columns, chi, population, workers)[0].reshape(shape)[()]


@dataclass(frozen=True, eq=False)
class LaplaceMode:
    """The peak of the integrand of `log_marginal`. All is NaN for a galaxy that has no proper maximum."""

    intrinsic: Complexes  # the most probable intrinsic ellipticity z
    hessian: Floats  # of the log-integrand in (Re z, Im z), along two last axes
    log_marginal: Floats


def laplace_mode(
    e_obs: ArrayLike,
    g: ArrayLike,
    noise: ArrayLike,
    population: Population,
    *,
    convention: str = "epsilon",
    workers: int | None = None,
) -> LaplaceMode:
    """The highest local maximum of the integrand with |z| < 1 and a finite density, and its Hessian.

    The arguments are those of `log_marginal`.

    Returns:
        For each galaxy, the `intrinsic` ellipticity at the maximum, the `hessian` and `log_marginal`.
    """
    shape, columns = _galaxies(e_obs, g, noise, population)
    log_p, modes = _evaluate("laplace", columns, is_chi(convention), population, workers, keep_modes=True)
    modes[np.isnan(log_p)] = complex(np.nan, np.nan)

    # The kernel works where g is real and folded to |g| ≤ 1, which mirrors z.
    shear = columns[1]
    direction = np.where(abs(shear) > 1e-100, np.exp(1j * np.angle(shear)), 1)
    z, mean, split = np.where(abs(shear) > 1, modes.T.conj(), modes.T)
    z, mean, split = z * direction, mean.real, split * direction**2
    hessian = np.stack([mean + split.real, split.imag, split.imag, mean - split.real], axis=-1)
    return LaplaceMode(z.reshape(shape)[()], hessian.reshape(*shape, 2, 2), log_p.reshape(shape)[()])


def _evaluate(
    method: str,
    columns: list[NDArray[Any]],
    chi: bool,
    population: Population,
    workers: int | None,
    keep_modes: bool = False,
) -> tuple[Floats, Complexes]:
    form = population.form
    table = form.powers, form.edges, form.series

    def fill(galaxies: list[Any], out: Floats, modes: Complexes) -> None:
        e, g, noise, precision, log_norm = galaxies
        if method == "exact":
            rules = radial_rules(*form.powers.tolist())
            exact(e, g, noise, precision, log_norm, out, chi, *table, rules, np.empty(1, RINGS))
        elif method == "laplace":
            laplace(
                e, g, noise, precision, log_norm, out, modes, chi, *table, np.zeros(2, RINGS), gap_stack()
            )
        else:
            var_add(e, g, noise, precision, out, chi)

    count = len(columns[0])
    out, modes = np.empty(count), np.empty((count, 3 * keep_modes), complex)
    _in_batches(
        lambda part: fill([column[part] for column in columns], out[part], modes[part]),
        count,
        _BATCH[method],
        workers,
    )
    return out, modes


def _galaxies(
    e_obs: ArrayLike, g: ArrayLike, noise: ArrayLike, population: Population
) -> tuple[tuple[int, ...], list[NDArray[Any]]]:
    """The broadcast shape, and the checked arguments as the flat columns that the kernels take."""
    if not isinstance(population, Population):
        raise InputError(
            f"population must be a GaussianPopulation, BetaPopulation or RadialPopulation, not {population!r}"
        )
    arrays: dict[str, NDArray[Any]] = {
        "e_obs": finite("e_obs", e_obs, MAX_ELLIPTICITY),
        "g": finite("g", g, MAX_SHEAR),
        "noise": bounded("noise", noise, *NOISE_RANGE),
        "population": population.form.precision,
    }
    shape = common_shape(**arrays)
    return shape, [_column(array, shape) for array in (*arrays.values(), population.form.log_norm)]


def _column(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if array.shape == shape and array.flags.carray:  # any other layout would be compiled for anew
        return array.ravel()
    column = np.empty(shape, array.dtype)
    column[...] = array
    return column.ravel()


def _in_batches(run: Callable[[slice], None], count: int, size: int, workers: int | None) -> None:
    """Call `run` on slices that cover `count` items. The threads end here, so a later fork is safe."""
    if workers is None:
        workers = numba.config.NUMBA_NUM_THREADS
    elif not isinstance(workers, int | np.integer) or workers < 1:
        raise InputError(f"workers is {workers!r}, but must be a whole number, at least 1")
    parts = [slice(start, start + size) for start in range(0, count, size)]
    if workers == 1 or len(parts) < 2:
        for part in parts:
            run(part)
    else:
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(run, parts))
