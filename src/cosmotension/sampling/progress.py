"""The sampler's progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cosmotension.core.progress import bar, is_watched

Show = Callable[[str, float, int], None]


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
