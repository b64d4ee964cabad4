"""Where a Markov chain's log L trace shows that it had not yet reached the posterior."""

from collections.abc import Sequence

import numpy as np

from cosmotension.core.arrays import Floats, Ints

_SHORTEST = 20  # fewer rows than this show nothing
_SLACK = 5.0  # a settled chain's log L has an exponential lower tail, with a scale near 1


def burn_in_length(trace: Floats, slack: float = _SLACK) -> int:
    """How many rows to cut: none, unless the first half goes where the second half never does."""
    if len(trace) < _SHORTEST:
        return 0
    half = len(trace) // 2
    low, middle, high = np.quantile(trace[half:].clip(-1e300), [0, 0.5, 1])
    # Chance takes a settled chain a little beyond the second half's range, but not twice as far.
    astray = (trace[:half] < 2 * low - middle - slack) | (trace[:half] > 2 * high - middle)
    astray[0] = not low <= trace[0] <= high
    if not astray.any():
        return 0
    last = int(np.flatnonzero(astray)[-1])
    arrival = last + int(np.argmax((trace[last:] - middle) * np.sign(trace[last] - middle) <= 0))
    # Parameters settle later than log L does, so leave a margin.
    return arrival + min(arrival, (len(trace) - arrival) // 10)


def stranded(traces: Sequence[Floats]) -> list[int]:
    """Which chains end far below the others in log L: stuck, or stopped while still burning in."""
    ends = [trace[len(trace) // 2 :].clip(-1e100) for trace in traces]
    medians = np.array([np.median(end) for end in ends])
    order = np.argsort(-medians)
    rows = np.cumsum([len(ends[i]) for i in order])
    typical = ends[order[np.searchsorted(rows, rows[-1] / 2)]]
    low, middle = np.quantile(typical, [0.16, 0.5])
    floor = middle - 5 * (middle - low) - _SLACK
    return [i for i, median in enumerate(medians) if median < floor and len(typical) >= _SHORTEST // 2]


def settled_rows(
    log_l: Floats, chains: Sequence[Ints], fraction: float | None, *, ensemble: bool = False
) -> tuple[list[Ints], list[str]]:
    """Each chain's rows after its burn-in, and notes on what was cut.

    The burn-in is `fraction` of the rows, or else is found from the traces. The walkers of an `ensemble`
    move together, and their mean shows a drift that no one of them does.
    """
    if fraction is not None:
        return [rows[round(fraction * len(rows)) :] for rows in chains], []
    notes = []
    if lost := stranded([log_l[rows] for rows in chains]):
        notes.append(
            f"{len(lost)} of {len(chains)} chains stayed far below the others in log L, and were left out as "
            "unconverged. If they are in a true second mode, use nested sampling."
        )
        chains = [rows for i, rows in enumerate(chains) if i not in lost]
    cuts = [burn_in_length(log_l[rows]) for rows in chains]
    if ensemble:
        steps = min(map(len, chains))
        mean = np.mean([log_l[rows[:steps]].clip(-1e100) for rows in chains], axis=0)
        together = burn_in_length(mean, _SLACK / len(chains))
        cuts = [max(cut, together) for cut in cuts]
    if any(cuts):
        notes.append(
            f"removed {sum(cuts):,} of {sum(map(len, chains)):,} rows as burn-in, where log L had not "
            "settled (--burn-in sets the fraction instead)."
        )
    return [rows[cut:] for rows, cut in zip(chains, cuts, strict=True)], notes
