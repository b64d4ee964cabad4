"""What a format's module provides."""

from collections.abc import Callable
from dataclasses import dataclass

from cosmotension.runs.run import Run


@dataclass(frozen=True)
class Request:
    """`root` is text, not a path, because a prefix such as MultiNest's `chains/` may end in a slash."""

    root: str
    burn_in: float | None = None
    stated: bool = False
    """The user named the format, so it need not be proved."""


@dataclass(frozen=True)
class Format:
    name: str
    endings: tuple[str, ...]
    """Patterns for what follows the root in the names of a run's files."""
    recognise: Callable[[Request], bool]
    """Whether the root is of this format, by names and headers alone."""
    read: Callable[[Request], Run]
