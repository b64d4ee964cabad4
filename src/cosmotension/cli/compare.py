"""`cosmotension compare`."""

from typing import Annotated

import lazy_loader
import typer

from cosmotension.cli.options import (
    Bounds,
    BurnIn,
    Calibrate,
    Draws,
    Evidence,
    Json,
    Latex,
    Locate,
    Report,
    Seed,
    one_format,
    parsed_bounds,
)
from cosmotension.core.errors import InputError

Sides = Annotated[
    list[str],
    typer.Argument(
        metavar="A [B ...]",
        help="Each is a run, a published number (H0=73.04+-1.04), or built-in data (desi_dr2+bbn).",
    ),
]
Joint = Annotated[
    str | None,
    typer.Option(metavar="AB", help="The run on all of them together. Without one, a Gaussian estimate."),
]
Model = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The model for built-in data. By default, the runs' own, or lcdm."),
]
Params = Annotated[
    list[str] | None,
    typer.Option(metavar="X,Y", help="The shared parameters. By default, those sampled in every run."),
]
Define = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=EXPRESSION",
        help="A parameter that a run lacks, from those that it has. LABEL:NAME=... is for one run alone.",
    ),
]
Labels = Annotated[str | None, typer.Option(metavar="X,Y", help="A name for each side, in place of its own.")]
TrustJoint = Annotated[
    bool, typer.Option("--trust-joint", help="Give a verdict even if the joint run seems not to belong.")
]


def compare(
    sides: Sides,
    joint: Joint = None,
    model: Model = None,
    bounds: Bounds = None,
    params: Params = None,
    define: Define = None,
    labels: Labels = None,
    evidence: Evidence = False,
    trust_joint: TrustJoint = False,
    calibrate: Calibrate = True,
    draws: Draws = 1000,
    seed: Seed = 0,
    burn_in: BurnIn = None,
    json: Json = False,
    latex: Latex = False,
    report: Report = None,
    locate: Locate = None,
) -> None:
    """Whether some datasets agree.

    Example: cosmotension compare chains/planck chains/des --joint chains/planck_des

    Against a published number: cosmotension compare chains/planck "S8=0.759+-0.024"

    Built-in data: cosmotension compare desi_dr2+bbn shoes_2022 --model w0wa
    """
    _defer_numpy_tools()
    from cosmotension.cli.output import show_comparison
    from cosmotension.studies.compare import compare as compare_sides

    one_format(json=json, latex=latex)
    names = " ".join(params or ()).replace(",", " ").split()
    result = compare_sides(
        *sides,
        joint=joint,
        model=model,
        bounds=parsed_bounds(bounds),
        params=names,
        define=_parsed_definitions(define or []),
        labels=None if labels is None else [label.strip() for label in labels.split(",")],
        evidence=evidence,
        trust_joint=trust_joint,
        burn_in=burn_in,
        calibrate=calibrate,
        draws=draws,
        seed=seed,
    )
    locate = True if names and locate is None else locate
    show_comparison(result, json=json, latex=latex, report=report, locate=locate)


def _defer_numpy_tools() -> None:
    """Importing SciPy touches every name in NumPy, and so loads tools that take a tenth of a comparison."""
    import numpy as np

    for name in "f2py", "testing":
        setattr(np, name, lazy_loader.load(f"numpy.{name}", suppress_warning=True))


def _parsed_definitions(given: list[str]) -> dict[str, str]:
    definitions = {}
    for text in given:
        name, _, expression = (part.strip() for part in text.rpartition("="))
        if not name:
            raise InputError(f"--define takes NAME=EXPRESSION, as in shape=omegam*h, not {text!r}.")
        if name in definitions:
            raise InputError(f"--define names {name} twice.")
        definitions[name] = expression
    return definitions
