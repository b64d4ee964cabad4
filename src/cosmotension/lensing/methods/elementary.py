"""An exponential and a logarithm in plain arithmetic: a loop that calls libm's is not vectorised."""

import math

import numpy as np
from numba import carray, types

from cosmotension.core.arrays import Floats
from cosmotension.core.compiled import kernel

# For functions that only kernels call, which are cached inside their callers.
inner = kernel(cache=False, fastmath={"contract"})
inline = kernel(cache=False, fastmath={"contract"}, forceinline=True)

_LOG_2 = math.log(2)
_ROUNDER = 1.5 * 2.0**52  # adding this leaves the nearest integer in the low bits
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@kernel(cache=False, locals={"pointer": types.CPointer(types.float64)})
def borrowed(array: Floats) -> Floats:
    """A view of a kernel's argument that counts no references, which would cost more than a galaxy's sums."""
    pointer = array.ctypes
    view: Floats = carray(pointer, array.shape)
    return view


@inline
def exp(x: float) -> float:
    """e^x to a relative 1e-11, for x under 700. It levels off at e^-300, clear of slow denormal numbers."""
    x = x if x > -300.0 else -300.0
    rounded = x * (1 / _LOG_2) + _ROUNDER
    f = x - (rounded - _ROUNDER) * _LOG_2
    tail = 1 / 120 + f * (1 / 720 + f * (1 / 5040 + f * (1 / 40320 + f * (1 / 362880))))
    series = 1.0 + f * (1.0 + f * (1 / 2 + f * (1 / 6 + f * (1 / 24 + f * tail))))
    bits = np.float64(series).view(np.int64) + (np.float64(rounded).view(np.int64) << 52)
    return np.int64(bits).view(np.float64)


@inline
def log(x: float) -> float:
    """ln x to 1e-14, for a positive normal number."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (power << 52)).view(np.float64)
    t = (mantissa - 1.0) / (mantissa + 1.0)
    q = t * t
    series = 1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * (1 / 11 + q * (1 / 13 + q * (1 / 15))))))
    return np.int32(power) * _LOG_2 + 2.0 * t * (1.0 + q * series)
