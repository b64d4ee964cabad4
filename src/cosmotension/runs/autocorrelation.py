"""The error on a sum over Markov chains."""

from collections.abc import Sequence

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.runs.tuning import AUTOCORRELATION_BINS, ONE_IN_A_HUNDRED


def covariance_of_sum(chains: Sequence[Floats]) -> Floats:
    """The covariance (k, k) of the total of terms (k, n) per chain, which are centred on their common mean.

    It allows for autocorrelation, and for scatter between chains where that is more than the
    autocorrelation explains.
    """
    within = _from_autocorrelation(chains)
    if len(chains) < 2:
        return within
    totals = np.array([chain.sum(axis=1) for chain in chains])
    dof = len(chains) - 1
    between = totals.T @ totals * len(chains) / dof
    spread = 2 / (9 * dof)
    chance = (1 - spread + ONE_IN_A_HUNDRED * spread**0.5) ** 3  # χ²/dof, by Wilson and Hilferty
    return within + between if np.any(np.diag(between) > chance * np.diag(within)) else within


def _from_autocorrelation(chains: Sequence[Floats]) -> Floats:
    """Autocovariances summed over the initial positive sequence of Geyer (1992)."""
    longest = max(chain.shape[1] for chain in chains)
    step = -(-longest // AUTOCORRELATION_BINS)
    size = 2 * -(-longest // step)  # padded, so that lags do not wrap around
    power, bins = np.zeros(()), 0
    for chain in chains:
        binned = np.add.reduceat(chain, np.arange(0, chain.shape[1], step), axis=1)
        spectrum = np.fft.rfft(binned, size)
        power = power + (spectrum[:, None] * spectrum.conj()).real
        bins += binned.shape[1]
    lagged = np.fft.irfft(power, size)[..., : size // 4 * 2]
    if not lagged.size:
        return np.asarray(power[..., 0])
    pairs = np.einsum("iit->it", lagged[..., ::2] + lagged[..., 1::2])
    window = 2 * max(1, *(np.logical_and.accumulate(pairs > 0, axis=1).sum(axis=1)))
    total = 2 * lagged[..., :window].sum(axis=-1) - lagged[..., 0]
    total /= max(1 - (2 * window - 1) / bins, 0.25)  # centring removed this share of the variance
    values, vectors = np.linalg.eigh(total)
    return np.asarray((vectors * values.clip(0)) @ vectors.T)
