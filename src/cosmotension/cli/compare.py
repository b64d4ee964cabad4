"""`cosmotension compare`."""

from typing import Annotated

import typer

from cosmotension.cli.options import (
    Bounds,
    BurnIn,
    Draws,
    Json,
    Latex,
    Locate,
    Report,
    Seed,
    one_format,
    parsed_bounds,
)


def compare(
    runs: Annotated[list[str], typer.Argument(metavar="A [B ...]", help="Each dataset's own run.")],
    joint: Annotated[
        str | None,
        typer.Option(metavar="AB", help="The run on all of them together. Without it, a Gaussian estimate."),
    ] = None,
    bounds: Bounds = None,
    params: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y", help="The shared parameters. By default, those sampled in every run."),
    ] = None,
    trust_joint: Annotated[
        bool, typer.Option("--trust-joint", help="Give a verdict even if the joint run seems not to belong.")
    ] = False,
    draws: Draws = 1000,
    seed: Seed = 0,
    burn_in: BurnIn = None,
    json: Json = False,
    latex: Latex = False,
    report: Report = None,
    locate: Locate = None,
) -> None:
    """Whether the datasets behind some chains agree.

    Example: cosmotension compare chains/planck chains/des --joint chains/planck_des
    """
    from cosmotension.cli.output import show_comparison
    from cosmotension.formats.read import read
    from cosmotension.tension.compare import compare as compare_runs

    one_format(json=json, latex=latex)
    limits, names = parsed_bounds(bounds), " ".join(params or ()).replace(",", " ").split()
    locate = True if names and locate is None else locate
    separate = [read(run, burn_in=burn_in) for run in runs]
    together = None if joint is None else read(joint, burn_in=burn_in)
    result = compare_runs(
        *separate,
        joint=together,
        bounds=limits,
        params=names,
        trust_joint=trust_joint,
        draws=draws,
        seed=seed,
    )
    show_comparison(result, json=json, latex=latex, report=report, locate=locate)
