"""`cosmotension stats`."""

from typing import Annotated

import typer

from cosmotension.cli.options import BurnIn, Draws, Evidence, Json, Seed


def stats(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A root, a folder or any one file of the run.")],
    draws: Draws = 1000,
    seed: Seed = 0,
    burn_in: BurnIn = None,
    evidence: Evidence = False,
    json: Json = False,
) -> None:
    """One run's evidence, information and dimensionality, with its diagnostics.

    Example: cosmotension stats chains/planck

    To state the format: cosmotension stats polychord:chains/planck
    """
    from cosmotension.formats.read import read
    from cosmotension.report.console import warn
    from cosmotension.report.json_output import print_json, stats_document
    from cosmotension.report.terminal import print_stats
    from cosmotension.tension.fit_quality import goodness_of_fit

    loaded = read(run, burn_in=burn_in)
    if evidence:
        from cosmotension.sampling.evidence import evidence as with_evidence

        loaded = with_evidence(loaded, seed=seed)
    result = loaded.stats(draws=draws, seed=seed)
    model, fit = loaded.problem.model, goodness_of_fit(loaded)
    if json:
        print_json(stats_document(result) | {"model": model and model.name, "fit": fit})
    else:
        print_stats(loaded, result, fit)
    warn(result.warnings)
