"""PolyChord: dead and live points with their births, or failing those, what else it wrote."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.formats.companions import Names, logged_evidence, optional_names
from cosmotension.formats.dead_points import (
    both,
    checked_last_points,
    described,
    not_yet_dead,
    read_posterior,
    refuse_gap,
)
from cosmotension.formats.format import Format, Request
from cosmotension.formats.table import Table, head, read_table
from cosmotension.formats.text import contents, find, is_number, need, number
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run

ENDINGS = (
    r"_(dead|phys_live)(-birth)?\.txt",
    r"_(equal_weights|prior)\.txt",
    r"\.(txt|stats|prior_info|paramnames|resume|maximum|ranges|properties\.ini)",
)


def recognise(request: Request) -> bool:
    root = request.root
    if dead := find(root, "_dead-birth.txt"):
        return not _ends_in_mode(dead)
    if any(find(root, ending) for ending in ("_dead.txt", "_equal_weights.txt", "_phys_live.txt")):
        return True
    return bool(find(root, ".txt") and (request.stated or find(root, ".stats") or find(root, ".prior_info")))


def _ends_in_mode(dead: Path) -> bool:
    """MultiNest with the root `run_` has PolyChord's file names, but ends each row in a mode's number."""
    words = re.split(r"[\s,;]+", head(dead)[1].strip())[-2:]
    if len(words) < 2 or not all(map(is_number, words)):
        return False
    before, last = map(number, words)
    return last.is_integer() and last >= 1 and before < last


def read(request: Request) -> Run:
    root = request.root
    if find(root, "_dead-birth.txt"):
        return read_births(root)
    if find(root, "_dead.txt") and (live := find(root, "_phys_live.txt")) and head(live)[1]:
        return _read_without_births(root, live)
    if posterior := find(root, ".txt") or find(root, "_equal_weights.txt"):
        table = read_table(posterior, [0, 1])  # weight, −2 log L
        info = _logged(root, len(table) if "_equal_weights" in posterior.name else None, "nequals")
        return read_posterior(table, -0.5, _names(root, table.width - 2), info, normalised=False)
    raise InputError(
        f"{root}_dead-birth.txt is missing. Without it, a PolyChord run needs both _dead.txt and a "
        "_phys_live.txt that gives the live count, or else its posterior .txt file."
    )


def read_births(root: str) -> NestedRun:
    key = [-2, -1]
    dead = read_table(need(root, "_dead-birth.txt", "the dead points"), key)
    points, live, new = dead.load(key), None, np.zeros(0, dtype=bool)
    _check_births(dead)
    if live_path := find(root, "_phys_live-birth.txt"):
        live = read_table(live_path, key, may_be_empty=True)
        live.expect_width(dead.width, dead.path.name)
        _check_births(live)
        new = not_yet_dead(live, [-2, -1, 0], dead, [-2, -1, 0])
        refuse_gap(dead, dead[-2], live[-2], live[-1])
        points = np.vstack([points, live.load(key)[new]])
    names = _names(root, dead.width - 2)
    run = NestedRun(
        log_l=points[:, 0],
        log_l_birth=points[:, 1],
        samples=both(dead, range(dead.width - 2), live, new),
        names=names.all,
        info=described(_logged(root, len(points)), names, dead, *([] if live is None else [live])),
    )
    return checked_last_points(run)


def _check_births(table: Table) -> None:
    table.log_l(-2)
    table.refuse(table[-1] == np.inf, "the birth contour is infinite. Mend or remove the line")


def _read_without_births(root: str, live_path: Path) -> NestedRun:
    dead = read_table(need(root, "_dead.txt", "the dead points"), [0])  # log L is first here
    live = read_table(live_path, [-1])  # and last here
    live.expect_width(dead.width, dead.path.name)
    new = not_yet_dead(live, [-1, 0], dead, [0, 1])
    refuse_gap(dead, dead.log_l(0), live.log_l(-1))
    log_l = np.append(dead[0], live[-1][new])
    nlive = len(live) + len(live.warnings)  # a line that was cut short was a live point too
    names = _names(root, dead.width - 1)
    return NestedRun.from_live_counts(
        log_l=log_l,
        nlive=np.maximum(nlive, _trials(root)[0] - np.arange(len(log_l))),
        samples=both(dead, range(1, dead.width), live, new),
        names=names.all,
        info=described(_logged(root, len(log_l)), names, dead, live),
    )


def _names(root: str, count: int) -> Names:
    """The table of means in `.stats` rules off the derived parameters, which `.paramnames` may not mark."""
    names = optional_names(find(root, ".paramnames"), count)
    stats = find(root, ".stats")
    if stats and (
        rule := re.search(r"^\s*(\d{1,6})\s+\S+\s+\+/-.*\n\s*-{20}", contents(stats), re.MULTILINE)
    ):
        return replace(names, sampled=names.all[: min(int(rule[1]), len(names.sampled or names.all))])
    return names


def _trials(root: str) -> tuple[int, int]:
    """How many prior draws were kept, and how many made. Each rerun appends to the file."""
    path = find(root, ".prior_info")
    pairs = re.findall(
        r"nprior\s*=\s*(\d{1,9})\s+ndiscarded\s*=\s*(\d{1,12})\s", contents(path) if path else ""
    )
    return (int(pairs[-1][0]), int(pairs[-1][1])) if pairs else (0, 0)


def _logged(root: str, points: int | None = None, counter: str = "ndead") -> RunInfo:
    stats = find(root, ".stats")
    log_z, warnings = logged_evidence(stats, r"^\s*log\(Z\)\s*=\s*(\S+)\s*\+/-\s*(\S+)")
    text = contents(stats) if stats else ""
    if "still active" in text.lower():
        warnings.append(f"{stats} marks the run as still active, so it may be unfinished.")
    if points and (count := re.search(counter + r":\s*(\d{1,12})\s", text)) and int(count[1]) > points + 1:
        warnings.append(f"{stats} counts {count[1]} points, but the files hold {points}: some are lost.")
    kept, made = _trials(root)
    share = kept / made if 0 < kept <= made else None
    allowed = None if share is None else Estimate(share, share * ((1 - share) / kept) ** 0.5)
    return RunInfo(logged_log_z=log_z, warnings=tuple(warnings)).with_prior(allowed_fraction=allowed)


FORMAT = Format("polychord", ENDINGS, recognise, read)
