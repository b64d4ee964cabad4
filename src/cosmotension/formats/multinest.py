"""MultiNest, whose file names follow the root with no separator."""

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.formats.companions import Names, logged_evidence, optional_names
from cosmotension.formats.dead_points import as_nested, both, described, read_posterior, refuse_gap
from cosmotension.formats.format import Format, Request
from cosmotension.formats.table import Table, read_table
from cosmotension.formats.text import find, need
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun

ENDINGS = (
    r"(dead|phys_live)-birth\.txt",
    r"(ev|stats|resume|post_equal_weights|post_separate)\.dat",
    r"phys_live\.points|live\.points|summary\.txt|params\.json|IS\.\w+",
    r"\.(txt|paramnames|ranges)",
)
# The first of the two evidences is nested sampling's own; the importance one is often not computed.
EVIDENCE = r"Global.*Evidence\s*:\s*(\S+)\s*\+/-\s*(\S+)"
_OWN = ("dead-birth.txt", "ev.dat", "stats.dat", "phys_live.points", "post_equal_weights.dat", "resume.dat")


def recognise(request: Request) -> bool:
    return any(find(request.root, ending) for ending in (*_OWN, *[".txt"] * request.stated))


def read(request: Request) -> Run:
    root = request.root
    log_z, warnings = logged_evidence(find(root, "stats.dat"), EVIDENCE)
    info = RunInfo(logged_log_z=log_z, warnings=tuple(warnings))
    if find(root, "dead-birth.txt") and find(root, "phys_live-birth.txt"):
        return _read_nested(root, "dead-birth.txt", "phys_live-birth.txt", info, births=True)
    if find(root, "ev.dat") and find(root, "phys_live.points"):
        return _read_nested(root, "ev.dat", "phys_live.points", info, births=False)
    if posterior := find(root, ".txt"):
        table = read_table(posterior, [0, 1])  # weight, −2 log L
        return read_posterior(table, -0.5, _names(root, table.width - 2), info, normalised=True)
    if equal := find(root, "post_equal_weights.dat"):
        table = read_table(equal, [-1])
        names = _names(root, table.width - 1)
        return WeightedRun(
            log_l=table.log_l(-1),
            samples=lambda: table.load(range(table.width - 1)),
            names=names.all,
            info=as_nested(described(info, names, table)),
            independent=True,
        )
    raise InputError(
        f"{root}: a file is missing. A MultiNest run needs dead-birth.txt with phys_live-birth.txt, or "
        "ev.dat with phys_live.points, or its posterior .txt file."
    )


def _read_nested(root: str, dead_ending: str, live_ending: str, info: RunInfo, *, births: bool) -> NestedRun:
    """Rows are parameters, log L, perhaps the birth, log dX (in the dead file only) and the mode."""
    dead = read_table(need(root, dead_ending, "the dead points"), [-3 - births, -3, -2])
    live = read_table(need(root, live_ending, "the live points"), [-2 - births, -2])
    live.expect_width(dead.width - 1, dead.path.name)
    dead_log_l, live_log_l = dead.log_l(-3 - births), live.log_l(-2 - births)
    refuse_gap(dead, dead_log_l, live_log_l, live[-2] if births else None)
    nlive = _live_count(dead, live)
    log_l, names = np.append(dead_log_l, live_log_l), _names(root, dead.width - 3 - births)
    samples, info = both(dead, range(len(names.all)), live), described(info, names, dead, live)
    if births:
        born = np.append(dead[-3], live[-2])
        return NestedRun(log_l=log_l, log_l_birth=born, samples=samples, names=names.all, info=info)
    return NestedRun.from_live_counts(log_l=log_l, nlive=nlive, samples=samples, names=names.all, info=info)


def _names(root: str, count: int) -> Names:
    """MontePython leaves the root's closing dash out of this file's name."""
    return optional_names(find(root, ".paramnames") or find(root.removesuffix("-"), ".paramnames"), count)


def _live_count(dead: Table, live: Table) -> int:
    """The live file's length, checked against the first steps in log dX, which are −1/n each."""
    nlive = len(live) + len(live.warnings)  # a line that was cut short was a live point too
    step = -np.median(np.diff(dead[-2][:6])) if len(dead) > 1 else 0
    if step > 0 and abs(1 / step - nlive) > 0.75 + 0.002 * nlive:
        raise InputError(
            f"{live.path} has {nlive} points, but {dead.path.name} was made with {1 / step:.0f}. "
            "Check that both are whole and come from the same run."
        )
    return nlive


FORMAT = Format("multinest", ENDINGS, recognise, read)
