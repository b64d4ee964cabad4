"""MultiNest, whose file names follow the root with no separator."""

from pathlib import Path

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.formats.companions import name_columns, read_evidence
from cosmotension.formats.dead_points import dead_then_live, posterior_run, refuse_gap
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Format, Root
from cosmotension.formats.table import TextTable, read_table
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Stored

ENDINGS = (
    r"(dead|phys_live)-birth\.txt",
    r"(ev|stats|resume|post_equal_weights|post_separate)\.dat",
    r"phys_live\.points|live\.points|summary\.txt|params\.json|IS\.\w+",
    r"\.(txt|paramnames|ranges)",
)
# The first of the two evidences is nested sampling's own; the importance one is often not computed.
EVIDENCE = r"Global.*Evidence\s*:\s*(\S+)\s*\+/-\s*(\S+)"
_OWN = ("dead-birth.txt", "ev.dat", "stats.dat", "phys_live.points", "post_equal_weights.dat", "resume.dat")


def recognise(root: Root) -> bool:
    """Whether any file has a name that only MultiNest gives."""
    return any(map(root.find, _OWN)) or bool(root.stated and root.find(".txt"))


def read(root: Root, facts: Facts | None = None) -> Run:
    """The run, from the best of its files. `facts` are those of a program that drove MultiNest."""
    facts = facts or Facts()
    read_evidence(root.find("stats.dat"), EVIDENCE, facts)
    for endings in (("dead-birth.txt", "phys_live-birth.txt"), ("ev.dat", "phys_live.points")):
        dead, live = map(root.find, endings)
        if dead and live:
            return _read_points(root, dead, live, facts, has_births="birth" in endings[0])
    return _read_posterior(root, facts)


def _read_points(root: Root, dead_path: Path, live_path: Path, facts: Facts, *, has_births: bool) -> Run:
    """Rows are parameters, log L, perhaps the birth, log dX (in the dead file only) and the mode."""
    log_l_column = -4 if has_births else -3
    dead = read_table(dead_path, range(log_l_column, 0))
    if np.ptp(dead[-1]) > 0:  # separated modes shrink apart, so one run's volumes do not describe them
        return _read_posterior(root, facts)
    live = read_table(live_path, range(log_l_column + 1, 0))
    live.expect_width(dead.width - 1, dead.path.name)
    dead_log_l, live_log_l = dead.log_l(log_l_column), live.log_l(log_l_column + 1)
    refuse_gap(dead, dead_log_l, live_log_l, live[-2] if has_births else None)
    nlive = _live_count(dead, live)
    _name_columns(root, dead.width + log_l_column, facts)
    facts.warnings += dead.warnings + live.warnings
    log_l, samples = np.append(dead_log_l, live_log_l), dead_then_live(dead, range(len(facts.names)), live)
    if has_births:
        return facts.nested_run(log_l, np.append(dead[-3], live[-2]), samples)
    return facts.counted_run(log_l, nlive, samples)


def _read_posterior(root: Root, facts: Facts) -> Run:
    if posterior := root.find(".txt"):
        table = read_table(posterior, [0, 1])  # weight, −2 log L
        _name_columns(root, table.width - 2, facts)
        return posterior_run(table, -0.5, facts, normalised=True)
    if equal := root.find("post_equal_weights.dat"):
        table = read_table(equal, [-1])
        _name_columns(root, table.width - 1, facts)
        facts.warnings += table.warnings
        facts.from_nested_sampler = True
        return facts.weighted_run(table.log_l(-1), None, Stored(table.load, range(table.width - 1)))
    raise InputError(
        f"{root}: a file is missing. A MultiNest run needs dead-birth.txt with phys_live-birth.txt, or "
        "ev.dat with phys_live.points, or its posterior .txt file. With separated modes, "
        "only the last will do."
    )


def _name_columns(root: Root, count: int, facts: Facts) -> None:
    """MontePython leaves the root's closing dash out of this file's name."""
    path = root.find(".paramnames") or root.at(root.text.removesuffix("-")).find(".paramnames")
    name_columns(path, count, facts)


def _live_count(dead: TextTable, live: TextTable) -> int:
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
