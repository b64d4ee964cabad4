"""Shifts every whole-number seed by COSMOTENSION_SEED_SHIFT, in the tests and in the processes they start.

A statistical test that passes only at its own seed hides a fault.
"""

import os


def shift_seeds(shift):
    import numpy as np

    unshifted = np.random.default_rng

    def shifted(seed=None):
        if isinstance(seed, int | np.integer):
            seed = int(seed) + shift
        elif isinstance(seed, list | tuple):
            seed = [*seed, shift]
        return unshifted(seed)

    np.random.default_rng = shifted


if os.environ.get("COSMOTENSION_SEED_SHIFT"):
    shift_seeds(int(os.environ["COSMOTENSION_SEED_SHIFT"]))
