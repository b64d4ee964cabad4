"""What the sampler tells the user while it runs."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cosmotension.core.arrays import Floats
from cosmotension.core.progress import bar, is_watched
from cosmotension.sampling import tuning

Show = Callable[[str, float, int], None]


class CostWatch:
    """Wraps a likelihood, and says once if it proves costly. No result depends on the clock."""

    def __init__(self, likelihood: Callable[[Floats], Floats]) -> None:
        self._likelihood = likelihood
        self._calls, self._seconds, self._has_spoken = 0, 0.0, False

    def __call__(self, theta: Floats) -> Floats:
        began = time.perf_counter()
        log_l = self._likelihood(theta)
        self._seconds += time.perf_counter() - began
        self._calls += len(theta)
        each = self._seconds / self._calls
        if self._seconds > tuning.COSTLY_TOTAL and each > tuning.COSTLY_CALL and not self._has_spoken:
            self._has_spoken = True
            hours = each * tuning.usual_calls(theta.shape[1]) * tuning.DEFAULT_LIVE / 3600
            logging.getLogger(__name__).warning(
                f"The likelihood takes {each:.2g} s per point, so nested sampling with {tuning.DEFAULT_LIVE} "
                f'live points needs roughly {hours:,.1f} hours. method="importance" needs 10 to 100 times '
                "fewer calls where the posterior has one mode."
            )
        return log_l


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Show]:
    """Yields a function of the stage's name, the share of it done, and the likelihood calls so far."""
    if not (wanted and is_watched()):
        yield lambda stage, share, calls: None
        return
    with bar("{task.percentage:3.0f}%", "{task.fields[calls]:,} calls") as shown:
        task = shown.add_task("Drawing from the prior", total=1.001, calls=0)  # at the total, the clock stops
        yield lambda stage, share, calls: shown.update(
            task, description=stage, completed=min(share, 1), calls=calls
        )
