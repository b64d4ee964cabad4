"""Users' names and labels as Matplotlib text."""

import functools
from collections.abc import Iterable

from matplotlib.mathtext import MathTextParser

from cosmotension.core.quantities import QUANTITIES, could_be, meaning_of
from cosmotension.report.console import printable
from cosmotension.runs.run import Run

MAX_NAME, MAX_LABEL = 44, 120
"""Characters. A longer name loses its middle, and a longer LaTeX label gives way to the name."""

_SCALED_LABELS = {"H0": "h", "theta": r"\theta_\mathrm{MC}", "As": r"10^9 A_\mathrm{s}"}
_SURELY_COSMOLOGY = {"ombh2", "omch2", "H0", "omegam", "sigma8", "S8", "ns"}
"""Outside cosmology, `theta`, `tau`, `h` and `w` are other things."""


def plain_text(text: str, most: int = MAX_NAME) -> str:
    """Text that Matplotlib prints as it stands."""
    line = printable(text).replace("\n", " ")
    if len(line) > most:
        line = f"{line[: most // 2]}…{line[-(most // 2 - 1) :]}"
    return line.replace("$", r"\$")


def parameter_label(name: str, runs: Iterable[Run], most: int = MAX_NAME) -> str:
    """The first LaTeX label of the parameter that Matplotlib can typeset, or else its plain name."""
    runs = list(runs)
    labels = [label for run in runs if (label := run.info.labels.get(name, name)) != name]
    if any(_is_cosmological(run) for run in runs):
        labels += [_standard_label(name, run) for run in runs if name in run]
    typeset = (f"${label}$" for label in labels if _can_typeset(label))
    return next(typeset, plain_text(name, most))


def _is_cosmological(run: Run) -> bool:
    names = (name for name in run.names if len(name) > 1)
    return bool(run.problem.model) or any(could_be(name, _SURELY_COSMOLOGY) for name in names)


def _standard_label(name: str, run: Run) -> str:
    meaning = meaning_of(name, run.info.program)
    if meaning is None:
        return r"A_\mathrm{Planck}" if name == "A_planck" else ""
    label = QUANTITIES[meaning.quantity].label
    if meaning.scale == 1:
        return "w" if name == "w" and "wa" not in run else label
    return _SCALED_LABELS.get(meaning.quantity, "")


@functools.lru_cache(maxsize=1024)  # parsing takes as long as drawing
def _can_typeset(label: str) -> bool:
    if not (0 < len(label.strip()) <= MAX_LABEL and label.isprintable()) or "$" in label:
        return False
    try:
        MathTextParser("path").parse(f"${label}$")
    except (ValueError, RecursionError):
        return False
    return not label.endswith("\\")
