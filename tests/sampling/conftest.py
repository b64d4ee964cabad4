import numpy as np

import cosmotension as ct


def cube(d, **options):
    return ct.Prior({f"x{i}": ct.Uniform(0, 1) for i in range(d)}, **options)


def peak(x):
    """A Gaussian of width 0.05 in the middle of the cube, for one point or many."""
    return -0.5 * (((x - 0.5) / 0.05) ** 2).sum(axis=-1)


def peak_log_z(d):
    return d * np.log(0.05 * np.sqrt(2 * np.pi))


def agrees(estimate, truth):
    return abs(estimate.value - truth) <= 4 * estimate.error + 1e-9


def fingerprint(run):
    """Equal for two runs only if they are the same to the last bit."""
    arrays = [run.log_l, run.log_l_birth, run.samples, run.posterior.samples, run.posterior.weights]
    if run.refinement:
        arrays += [run.refinement.moments.mean, run.refinement.moments.covariance]
    return [np.asarray(array).tobytes() for array in arrays]


def codes(run):
    return [note.code for note in run.stats().warnings]
