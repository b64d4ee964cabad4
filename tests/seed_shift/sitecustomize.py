"""Shifts every whole-number seed by COSMOTENSION_SEED_SHIFT, in the tests and in the processes they start.

A statistical test that passes only at its own seed hides a fault.
"""

import os

import numpy as np

_SHIFT = int(os.environ.get("COSMOTENSION_SEED_SHIFT", 0))
_unshifted = np.random.default_rng


def _shifted(seed=None):
    if isinstance(seed, int | np.integer):
        seed = int(seed) + _SHIFT
    elif isinstance(seed, list | tuple):
        seed = [*seed, _SHIFT]
    return _unshifted(seed)


np.random.default_rng = _shifted
