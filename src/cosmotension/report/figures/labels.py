"""Users' names and labels as Matplotlib text."""

from collections.abc import Iterable

from matplotlib.mathtext import MathTextParser

from cosmotension.report.console import printable
from cosmotension.runs.run import Run

MAX_NAME, MAX_LABEL = 44, 120
"""Characters. A longer name loses its middle, and a longer LaTeX label gives way to the name."""

_USUAL_LABELS = {
    "ombh2": r"\Omega_\mathrm{b} h^2",
    "omch2": r"\Omega_\mathrm{c} h^2",
    "theta": r"100\,\theta_\mathrm{MC}",
    "tau": r"\tau",
    "logA": r"\ln(10^{10} A_\mathrm{s})",
    "ns": r"n_\mathrm{s}",
    "H0": "H_0",
    "omegam": r"\Omega_\mathrm{m}",
    "sigma8": r"\sigma_8",
    "S8": "S_8",
    "sigma_8": r"\sigma_8",
    "A_planck": r"A_\mathrm{Planck}",
}


def plain_text(text: str, most: int = MAX_NAME) -> str:
    """Text that Matplotlib prints as it stands."""
    line = printable(text).replace("\n", " ")
    if len(line) > most:
        line = f"{line[: most // 2]}…{line[-(most // 2 - 1) :]}"
    return line.replace("$", r"\$")


def parameter_label(name: str, runs: Iterable[Run], most: int = MAX_NAME) -> str:
    """The first LaTeX label of the parameter that Matplotlib can typeset, or else its plain name."""
    runs = list(runs)
    labels = [run.info.labels.get(name, "") for run in runs]
    # Outside cosmology, `theta` and `tau` are other things.
    if any({"ombh2", "H0", "omegam", "sigma_8"} & set(run.names) for run in runs):
        labels.append(_USUAL_LABELS.get(name, ""))
    typeset = (f"${label}$" for label in labels if label != name and _can_typeset(label))
    return next(typeset, plain_text(name, most))


def _can_typeset(label: str) -> bool:
    if not (0 < len(label.strip()) <= MAX_LABEL and label.isprintable()) or "$" in label:
        return False
    try:
        MathTextParser("path").parse(f"${label}$")
    except (ValueError, RecursionError):
        return False
    return not label.endswith("\\")
