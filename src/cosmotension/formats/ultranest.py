"""UltraNest: a folder with the store of points and `info/results.json`."""

import json
from pathlib import Path

from cosmotension.formats.dead_points import posterior_run
from cosmotension.formats.facts import Facts
from cosmotension.formats.hdf5 import opened_hdf5
from cosmotension.formats.root import Format, Root
from cosmotension.formats.table import Layout, head, read_table
from cosmotension.formats.text import contents, parsing
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run

ENDINGS = (r"[/\\](results|info|chains)[/\\][^/\\]+",)
_STORE, _POSTERIOR = "/results/points.hdf5", "/chains/weighted_post.txt"


def recognise(root: Root) -> bool:
    """Whether the root is a folder with UltraNest's points below it."""
    return bool(root.find(_STORE) or root.find(_POSTERIOR))


def read(root: Root) -> Run:
    """The nested run in the store, or failing that, the weighted posterior."""
    log = root.need("/info/results.json", "the parameters' names")
    with parsing(log, "UltraNest result"):
        results = json.loads(contents(log))
        facts = Facts(names=tuple(map(str, results["paramnames"])))
        facts.set_evidence(results["logz"], results["logzerr"])
    if store := root.find(_STORE):
        return _read_store(store, facts)
    path = root.need(_POSTERIOR, "the points")
    table = read_table(path, [0, 1], Layout(skip=len(head(path)[0])))  # weight, +log L, parameters
    table.expect_width(2 + len(facts.names), log.name)
    return posterior_run(table, 1, facts, normalised=True)


def _read_store(path: Path, facts: Facts) -> NestedRun:
    """Rows are the birth contour, log L, a quality, the unit cube and the parameters.

    The store is longer than UltraNest's final run, but every point in it is a fair draw from its contour.
    """
    with opened_hdf5(path, "UltraNest store") as file:
        points = file["points"][()]
        sampled = points.shape[1] - 3 - len(facts.names)
        if not 0 < sampled <= len(facts.names):
            raise ValueError(f"its columns do not fit the {len(facts.names)} names in results.json")
    facts.sampled = facts.names[:sampled]
    return facts.nested_run(points[:, 1], points[:, 0], points[:, 3 + sampled :])


FORMAT = Format("ultranest", ENDINGS, recognise, read)
