"""PolyChord: dead and live points with their births, or failing those, what else it wrote."""

import re
from pathlib import Path

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.core.notes import UNFINISHED
from cosmotension.formats.companions import name_columns, read_evidence
from cosmotension.formats.dead_points import (
    checked_last_points,
    dead_then_live,
    not_yet_dead,
    posterior_run,
    refuse_gap,
)
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Format, Root
from cosmotension.formats.table import TextTable, head, read_table
from cosmotension.formats.text import contents, is_number, number, words
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run

ENDINGS = (
    r"_(dead|phys_live)(-birth)?\.txt",
    r"_(equal_weights|prior)\.txt",
    r"\.(txt|stats|prior_info|paramnames|resume|maximum|ranges|properties\.ini)",
)
EVIDENCE = r"^\s*log\(Z\)\s*=\s*(\S+)\s*\+/-\s*(\S+)"


def recognise(root: Root) -> bool:
    """Whether any file has a name that only PolyChord gives."""
    if dead := root.find("_dead-birth.txt"):
        return not _ends_in_mode(dead)
    if any(map(root.find, ("_dead.txt", "_equal_weights.txt", "_phys_live.txt"))):
        return True
    return bool(root.find(".txt") and (root.stated or root.find(".stats") or root.find(".prior_info")))


def _ends_in_mode(dead: Path) -> bool:
    """MultiNest with the root `run_` has PolyChord's file names, but ends each row in a mode's number."""
    ending = words(head(dead)[1])[-2:]
    if len(ending) < 2 or not all(map(is_number, ending)):
        return False
    before, last = map(number, ending)
    return last.is_integer() and last >= 1 and before < last


def read(root: Root, facts: Facts | None = None) -> Run:
    """The run, from the best of its files. `facts` are those of a program that drove PolyChord."""
    facts = facts or Facts()
    if births := root.find("_dead-birth.txt"):
        return _read_births(root, births, facts)
    dead, live = root.find("_dead.txt"), root.find("_phys_live.txt")
    if dead and live and head(live)[1]:
        return _read_without_births(root, dead, live, facts)
    if posterior := root.find(".txt") or root.find("_equal_weights.txt"):
        table = read_table(posterior, [0, 1])  # weight, −2 log L
        counted = {"nequals": len(table)} if "_equal_weights" in posterior.name else {}
        _read_companions(root, table.width - 2, counted, facts)
        return posterior_run(table, -0.5, facts, normalised=False)
    raise InputError(
        f"{root}_dead-birth.txt is missing. Without it, a PolyChord run needs both _dead.txt and a "
        "_phys_live.txt that gives the live count, or else its posterior .txt file."
    )


def _read_births(root: Root, dead_path: Path, facts: Facts) -> NestedRun:
    key = [-2, -1]  # log L and the birth
    dead = _with_births(read_table(dead_path, key), facts)
    points, live, new = dead.load(key), None, np.zeros(0, dtype=bool)
    if live_path := root.find("_phys_live-birth.txt"):
        live = _with_births(read_table(live_path, key, may_be_empty=True), facts)
        live.expect_width(dead.width, dead.path.name)
        new = not_yet_dead(live, [*key, 0], dead, [*key, 0])
        refuse_gap(dead, dead[-2], live[-2], live[-1])
        points = np.vstack([points, live.load(key)[new]])
    _read_companions(root, dead.width - 2, {"ndead": len(points)}, facts)
    samples = dead_then_live(dead, range(dead.width - 2), live if new.any() else None, new)
    return checked_last_points(facts.nested_run(points[:, 0], points[:, 1], samples))


def _with_births(table: TextTable, facts: Facts) -> TextTable:
    table.log_l(-2)
    table.refuse(table[-1] == np.inf, "the birth contour is infinite. Mend or remove the line")
    facts.warnings += table.warnings
    return table


def _read_without_births(root: Root, dead_path: Path, live_path: Path, facts: Facts) -> NestedRun:
    dead = read_table(dead_path, [0])  # log L is first here
    live = read_table(live_path, [-1])  # and last here
    live.expect_width(dead.width, dead.path.name)
    facts.warnings += dead.warnings + live.warnings
    new = not_yet_dead(live, [-1, 0], dead, [0, 1])
    refuse_gap(dead, dead.log_l(0), live.log_l(-1))
    log_l = np.append(dead[0], live[-1][new])
    _read_companions(root, dead.width - 1, {"ndead": len(log_l)}, facts)
    final_count = len(live) + len(live.warnings)  # a line that was cut short was a live point too
    nlive = np.maximum(final_count, _prior_draws(root)[0] - np.arange(len(log_l)))
    return facts.counted_run(log_l, nlive, dead_then_live(dead, range(1, dead.width), live, new))


def _prior_draws(root: Root) -> tuple[int, int]:
    """How many prior draws were kept, and how many made. Each rerun appends to the file."""
    path = root.find(".prior_info")
    text = contents(path) if path else ""
    pairs = re.findall(r"nprior\s*=\s*(\d{1,9})\s+ndiscarded\s*=\s*(\d{1,12})\s", text)
    return (int(pairs[-1][0]), int(pairs[-1][1])) if pairs else (0, 0)


def _read_companions(root: Root, columns: int, counted: dict[str, int], facts: Facts) -> None:
    """The names and the logs. `counted` holds the number of points that a counter in `.stats` should show."""
    name_columns(root.find(".paramnames"), columns, facts)
    stats = root.find(".stats")
    text = contents(stats) if stats else ""
    # The table of means rules off the derived parameters, which `.paramnames` may not mark.
    if rule := re.search(r"^\s*(\d{1,6})\s+\S+\s+\+/-.*\n\s*-{20}", text, re.MULTILINE):
        facts.sampled = facts.names[: min(int(rule[1]), len(facts.sampled or facts.names))]
    read_evidence(stats, EVIDENCE, facts)
    if "still active" in text.lower():
        facts.warn(UNFINISHED, f"{stats} marks the run as still active, so it may be unfinished.")
    for counter, points in counted.items():
        if (logged := re.search(counter + r":\s*(\d{1,12})\s", text)) and int(logged[1]) > points + 1:
            facts.warn(
                "points-lost",
                f"{stats} counts {logged[1]} points, but the files hold {points}: some are lost.",
            )
    kept, made = _prior_draws(root)
    if 0 < kept <= made:
        share = kept / made
        facts.allowed_fraction = Estimate(share, share * ((1 - share) / kept) ** 0.5)


FORMAT = Format("polychord", ENDINGS, recognise, read)
