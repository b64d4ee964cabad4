"""Numba's decorator with the project's settings. Importing this module imports Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, cached on disk and free of the GIL, keeping the function's type."""
    settings = {"cache": True, "nogil": True, "error_model": "numpy"} | options
    return cast(Callable[[Function], Function], numba.njit(**settings))
