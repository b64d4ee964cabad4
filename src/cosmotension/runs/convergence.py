"""Whether Markov chains agree with each other and with themselves."""

from collections.abc import Sequence

import numpy as np

from cosmotension.core.arrays import Floats, Ints


def r_minus_one(values: Floats, weights: Floats, chains: Sequence[Ints]) -> float | None:
    """Gelman and Rubin's R − 1, over the halves of every chain so that a drift counts too."""
    halves = [half for rows in chains for half in np.array_split(rows, 2) if len(half) > 1]
    if len(halves) < 2:
        return None
    shares = np.array([weights[rows].sum() for rows in halves])
    means = np.array([weights[rows] @ values[rows] for rows in halves]) / shares
    within = sum(weights[rows] @ (values[rows] - mean) ** 2 for rows, mean in zip(halves, means, strict=True))
    between = shares @ (means - np.average(means, weights=shares)) ** 2 * len(halves) / (len(halves) - 1)
    return float(np.sqrt(1 + between / within) - 1) if within > 0 else None
