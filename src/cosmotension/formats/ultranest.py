"""UltraNest: a folder with the store of points and `info/results.json`."""

import json
from pathlib import Path

from cosmotension.core.arrays import Floats
from cosmotension.formats.companions import Names, evidence
from cosmotension.formats.dead_points import described, read_posterior
from cosmotension.formats.format import Format, Request
from cosmotension.formats.hdf5 import opened_hdf5
from cosmotension.formats.table import Layout, head, read_table
from cosmotension.formats.text import contents, find, need, understood
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run

ENDINGS = (r"[/\\](results|info|chains)[/\\][^/\\]+",)


def recognise(request: Request) -> bool:
    return any(find(request.root, name) for name in ("/results/points.hdf5", "/chains/weighted_post.txt"))


def read(request: Request) -> Run:
    log = need(request.root, "/info/results.json", "the parameters' names")
    with understood(log, "UltraNest result"):
        results = json.loads(contents(log))
        names = Names(tuple(map(str, results["paramnames"])))
        info = RunInfo(logged_log_z=evidence(results["logz"], results["logzerr"]))
    if store := find(request.root, "/results/points.hdf5"):
        return _read_store(store.absolute(), names.all, info)
    path = need(request.root, "/chains/weighted_post.txt", "the points")
    table = read_table(path, [0, 1], Layout(skip=len(head(path)[0])))  # weight, +log L, parameters
    table.expect_width(2 + len(names.all), log.name)
    return read_posterior(table, 1, names, info, normalised=True)


def _read_store(path: Path, names: tuple[str, ...], info: RunInfo) -> NestedRun:
    """Rows are the birth contour, log L, a quality, the unit cube and the parameters.

    The store is longer than UltraNest's final run, but every point in it is a fair draw from its contour.
    """
    with opened_hdf5(path, "UltraNest store") as file:
        births, log_l = file["points"][:, :2].T
        sampled = file["points"].shape[1] - 3 - len(names)
        if not 0 < sampled <= len(names):
            raise ValueError(f"its columns do not fit the {len(names)} names in results.json")

    def samples() -> Floats:
        with opened_hdf5(path, "UltraNest store") as file:
            columns: Floats = file["points"][: len(log_l), 3 + sampled :]
        return columns

    info = described(info, Names(names, names[:sampled]))
    return NestedRun(log_l=log_l, log_l_birth=births, samples=samples, names=names, info=info)


FORMAT = Format("ultranest", ENDINGS, recognise, read)
