"""Write a run: as our own file, or for PolyChord's, GetDist's and anesthetic's readers."""

import csv
import os
import re
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import Uniform
from cosmotension.core.errors import InputError
from cosmotension.core.prior_record import PriorRecord
from cosmotension.formats import anesthetic, native
from cosmotension.formats.atomic import atomic_path
from cosmotension.formats.columns import as_counts
from cosmotension.formats.getdist import OWN_EXPORT, UNSTATED_PRIOR
from cosmotension.formats.hdf5 import hdf5_file, opened_hdf5
from cosmotension.formats.locate import find_run
from cosmotension.formats.read import split_format
from cosmotension.formats.root import Root
from cosmotension.formats.table import head
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun

_MARK = "# written by cosmotension"
_CSV_MARK = "cosmotension_row"
"""The name of the index in our CSV files, as anesthetic's reader takes no comment."""
_LOG_ZERO = -1e30  # PolyChord's
_COMPANIONS = (".paramnames", ".ranges", ".properties.ini", "_phys_live-birth.txt")


def write(run: Run, path: str | os.PathLike[str], *, format: str | None = None) -> None:
    """Store a run whole in our HDF5 file, or export it for another program.

    What we wrote earlier at the same path is replaced, and nothing else ever is.

    Args:
        run: Any run.
        path: The file; or for `polychord` and `getdist`, the root of several files.
        format: `polychord`, `getdist` or `anesthetic`. The suffix `.csv` alone chooses the last.

    Raises:
        InputError: If the path belongs to another program's file or run, or the format cannot hold the run.
    """
    if not isinstance(run, Run):
        raise InputError(f"write takes a run and then a path, not a {type(run).__name__}.")
    target, format = split_format(os.fsdecode(path), format, list(_WRITERS))
    _WRITERS[format or ("anesthetic" if target.lower().endswith(".csv") else native.FORMAT)](run, target)


def _native(run: Run, path: str) -> None:
    _refuse_foreign(Path(path))
    _refuse_hiding(path)
    native.write(run, path)


def _polychord(run: Run, root: str) -> None:
    if not isinstance(run, NestedRun):
        raise InputError("only a nested run has PolyChord's dead points. Write this one as getdist.")
    columns = [run.samples, run.log_l.clip(_LOG_ZERO), run.log_l_birth.clip(_LOG_ZERO)]
    # The final live points are among the dead.
    companions = {"_phys_live-birth.txt": [], ".paramnames": _paramnames(run)}
    _export(root, {"_dead-birth.txt": columns}, companions)


def _getdist(run: Run, root: str) -> None:
    best = run.posterior
    weights, minus_log_post = as_counts(best.weights), -_log_posterior(best)
    tables = {
        f"_{number}.txt": [weights[rows], minus_log_post[rows], best.samples[rows]]
        for number, rows in enumerate(best.chains or [np.flatnonzero(best.weights)], 1)
    }
    ranges = [f"{name} {value!r} {value!r}" for name, value in run.problem.fixed.items() if _is_word(name)]
    for name, distribution in run.prior.distributions.items():
        limits = (float(getattr(distribution, end, np.inf)) for end in ("low", "high"))
        ranges.append(" ".join([name, *(repr(limit) if np.isfinite(limit) else "N" for limit in limits)]))
    sampler = "mcmc" if best.chains else "uncorrelated"
    properties = [
        f"sampler = {sampler}",
        "burn_removed = T",
        f"{OWN_EXPORT} = T",
        f"program = {run.info.program}",
    ]
    if lost := _beyond_ranges(run.prior):
        properties.append(f"{UNSTATED_PRIOR} = {lost}")
    if log_z := run.stats().log_z:
        properties += [f"log_z = {log_z.value!r}", f"log_z_error = {log_z.error or 0!r}"]
    _export(
        root, tables, {".ranges": ranges, ".properties.ini": properties, ".paramnames": _paramnames(best)}
    )


def _beyond_ranges(prior: PriorRecord) -> str:
    """In words, any part of the prior that a `.ranges` file cannot hold."""
    shaped = [name for name, each in prior.distributions.items() if not isinstance(each, Uniform)]
    if shaped:
        return f"the shape of the prior on {', '.join(shaped)}"
    is_cut = prior.cuts or prior.hidden_share or (prior.stated and prior.stated.where)
    return "a cut" if is_cut else " ".join(prior.unstated.split())


def _anesthetic(run: Run, path: str) -> None:
    for name in run.names:
        if name in (*anesthetic.OWN_COLUMNS, "labels") or name != " ".join(name.split()):
            raise InputError(f"anesthetic's files cannot hold a parameter named {name!r}. Rename it.")
    target = Path(path if path.lower().endswith(".csv") else f"{path}.csv")
    _refuse_foreign(target)
    if isinstance(run, NestedRun):
        weights, extra = run.weights, {"logL": run.log_l, "logL_birth": run.log_l_birth, "nlive": run.nlive}
    else:
        weights, extra = as_counts(run.weights), {"logL": _log_posterior(run)}
        if isinstance(run, WeightedRun) and run.chain is not None:
            extra["chain"] = run.chain
    labels = [f"${_label(run, name)}$" if name in run.info.labels else name for name in run.names]
    header = [
        ["", "", *map(_as_text, run.names), *extra],
        ["labels", "", *map(_as_text, labels), *extra],
        [_CSV_MARK, "weights", *[""] * (len(labels) + len(extra))],
    ]
    table = np.column_stack([np.arange(len(run)), weights, run.samples, *extra.values()])
    with atomic_path(target) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows(header)
        np.savetxt(stream, table, fmt="%.17g", delimiter=",")


def _export(root: str, tables: dict[str, list[Floats]], companions: dict[str, list[str]]) -> None:
    """Replace an earlier export. Each new file is complete before any old one goes.

    The names, without which no part of a set of chains is read, are the first to go and the last to come.
    """
    earlier = _earlier_export(Root(root), tables)
    with ExitStack() as stack:  # it puts the files in place in the reverse of this order
        for ending, lines in reversed(companions.items()):
            temporary = stack.enter_context(atomic_path(root + ending))
            temporary.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        for ending, columns in tables.items():
            temporary = stack.enter_context(atomic_path(root + ending))
            np.savetxt(temporary, np.column_stack(columns), fmt="%24.16e", header=_MARK, comments="")
        for path in earlier:
            path.unlink()


def _earlier_export(root: Root, new_endings: Iterable[str]) -> list[Path]:
    """The files of an earlier export at this root. Another program's are never overwritten or joined."""
    if Path(root.text).is_file():
        raise InputError(
            f"{root} is a file, which would be read in place of the export. Choose another name."
        )
    endings = (*new_endings, "_dead-birth.txt", "_dead.txt", ".txt", "dead-birth.txt", "ev.dat")
    tables = sorted({*filter(None, map(root.find, endings)), *root.numbered()})
    companions = list(filter(None, map(root.find, _COMPANIONS)))
    for path in tables or companions:
        if not _is_ours(path):
            raise _foreign(path)
    if not tables:
        _refuse_hiding(root.text)
    return [*companions, *tables]


def _is_ours(path: Path) -> bool:
    with suppress(InputError):
        if hdf5_file(Root(str(path)), "format_version") == path:
            with opened_hdf5(path, "run file") as file:
                return bool(file.attrs.get("format") == native.FORMAT)
        above = head(path)[0]
        return above[:1] == [_MARK] or any(line.startswith(f"{_CSV_MARK},") for line in above)
    return False


def _refuse_foreign(path: Path) -> None:
    """An empty file, as `tempfile` makes, holds nothing to lose."""
    if path.is_file() and path.stat().st_size and not _is_ours(path):
        raise _foreign(path)


def _foreign(path: Path) -> InputError:
    return InputError(
        f"{path} was not written by cosmotension, and may belong to another program's run. "
        "Choose another name, or remove it first."
    )


def _refuse_hiding(path: str) -> None:
    """Refuse a path by which another program's run is read today."""
    try:
        format, root = find_run(path, None)
    except InputError:
        return
    files = [hdf5_file(root, "format_version"), *map(root.find, (".csv", "_1.txt", "_dead-birth.txt"))]
    exported = format.name in _WRITERS and any(map(_is_ours, filter(None, files)))
    if not exported:
        raise InputError(f"{path} is the name of another program's run ({format.name}). Choose another name.")


def _log_posterior(run: Run) -> Floats:
    """log L with CosmoMC's prior term put back, since readers take it out wherever that column is."""
    return run.log_l - run["chi2_prior"] / 2 if "chi2_prior" in run.names else run.log_l


def _paramnames(run: Run) -> list[str]:
    if unfit := [name for name in run.names if not _is_word(name)]:
        raise InputError(f"a .paramnames file cannot hold the name {unfit[0]!r}. Rename that parameter.")
    sampled = run.names if run.prior.sampled is None else run.prior.sampled
    return [f"{name}{'' if name in sampled else '*'}\t{_label(run, name)}" for name in run.names]


def _is_word(name: str) -> bool:
    """Whether GetDist takes a name as it is."""
    return bool(re.fullmatch(r"[^\s#*?]+", name))


def _label(run: Run, name: str) -> str:
    return " ".join(run.info.labels.get(name, name).split())


def _as_text(cell: str) -> str:
    return f"'{cell}" if anesthetic.FORMULA.match(cell) else cell


_WRITERS = {native.FORMAT: _native, "polychord": _polychord, "getdist": _getdist, "anesthetic": _anesthetic}
