"""Options that several commands take."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of every random draw.")]
Draws = Annotated[int, typer.Option(help="Draws from which the errors are measured.")]
BurnIn = Annotated[
    float | None,
    typer.Option(
        metavar="FRACTION",
        help="Share of each MCMC chain to drop. By default it is found from the log L trace.",
    ),
]
