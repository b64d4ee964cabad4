"""Numba's decorator with the project's settings. Importing this module imports Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, cached on disk and free of the GIL, keeping the function's type."""
    settings = {"nogil": True, "error_model": "numpy"} | options

    def compiled(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(**{"cache": True} | settings)(function))
        except RuntimeError:  # Numba found no folder that it may write in
            return cast(Function, numba.njit(**settings | {"cache": False})(function))

    return compiled
