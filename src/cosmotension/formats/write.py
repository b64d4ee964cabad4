"""Write a run: as our own file, or for PolyChord's, GetDist's and anesthetic's readers."""

import csv
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.formats import native
from cosmotension.formats.anesthetic import BOOKKEEPING
from cosmotension.formats.atomic import atomic_path
from cosmotension.formats.read import split_format
from cosmotension.formats.root import Root
from cosmotension.formats.table import head
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run

_MARK = "# written by cosmotension"
_LOG_ZERO = -1e30  # PolyChord's


def write(run: Run, path: str | os.PathLike[str], *, format: str | None = None) -> None:
    """Store a run whole in our HDF5 file, or export it as `polychord`, `getdist` or `anesthetic`.

    For the first two exports, `path` is the root of several files. For `anesthetic` it is a CSV file, and
    the suffix `.csv` alone chooses that format.
    """
    if not isinstance(run, Run):
        raise InputError(f"write takes a run and then a path, not a {type(run).__name__}.")
    target, format = split_format(os.fsdecode(path), format, list(_WRITERS))
    if format in ("polychord", "getdist") and any(len(name.split()) != 1 for name in run.names):
        raise InputError(f"{format} files cannot hold a parameter's name with a space in it: {run.names}.")
    _WRITERS[format or ("anesthetic" if target.endswith(".csv") else native.FORMAT)](run, target)


def _polychord(run: Run, root: str) -> None:
    if not isinstance(run, NestedRun):
        raise InputError("only a nested run has PolyChord's dead points. Write this one as getdist.")
    earlier = _earlier_export(root)
    columns = [run.samples, run.log_l.clip(_LOG_ZERO), run.log_l_birth.clip(_LOG_ZERO)]
    _write_table(f"{root}_dead-birth.txt", columns)
    _write_lines(f"{root}_phys_live-birth.txt", [])  # the final live points are among the dead
    _remove(earlier, keeping=[f"{root}_dead-birth.txt"])
    _write_paramnames(run, root)


def _getdist(run: Run, root: str) -> None:
    best = run.posterior
    chains = best.chains or [np.flatnonzero(best.weights)]
    paths = [f"{root}_{i + 1}.txt" for i in range(len(chains))]
    earlier = _earlier_export(root)
    weights, minus_log_post = _as_counts(best.weights), -_log_posterior(best)
    for path, rows in zip(paths, chains, strict=True):
        _write_table(path, [weights[rows], minus_log_post[rows], best.samples[rows]])
    _remove(earlier, keeping=paths)
    _write_paramnames(best, root)
    distributions = run.info.prior.distributions if run.info.prior else {}
    limits = {
        name: [getattr(each, end, np.inf) for end in ("low", "high")] for name, each in distributions.items()
    }
    _write_lines(
        f"{root}.ranges",
        (
            " ".join([n, *(repr(float(x)) if np.isfinite(x) else "N" for x in ends)])
            for n, ends in limits.items()
        ),
    )
    sampler = "uncorrelated" if best.chain is None else "mcmc"
    properties = [f"sampler = {sampler}", "burn_removed = T", "log_l_column = T"]
    if log_z := run.stats().log_z:
        properties += [f"log_z = {log_z.value!r}", f"log_z_error = {log_z.error or 0!r}"]
    _write_lines(f"{root}.properties.ini", properties)


def _anesthetic(run: Run, path: str) -> None:
    if clash := set(run.names) & set(BOOKKEEPING):
        raise InputError(f"anesthetic keeps the name {clash.pop()!r} for itself. Rename that parameter.")
    weights = run.weights
    if isinstance(run, NestedRun):
        extra = {"logL": run.log_l, "logL_birth": run.log_l_birth, "nlive": run.nlive}
    else:
        weights, chain = _as_counts(weights), run.posterior.chain
        extra = {"logL": _log_posterior(run)} | ({} if chain is None else {"chain": chain})
    labels = [f"${run.info.labels[name]}$" if name in run.info.labels else name for name in run.names]
    header = [
        ["", "", *run.names, *extra],
        ["labels", "", *labels, *extra],
        ["", "weights", *[""] * (len(labels) + len(extra))],
    ]
    table = np.column_stack([np.arange(len(run)), weights, run.samples, *extra.values()])
    target = path if path.endswith(".csv") else f"{path}.csv"
    with atomic_path(target) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows(header)
        np.savetxt(stream, table, fmt="%.17g", delimiter=",")


def _log_posterior(run: Run) -> Floats:
    """log L with CosmoMC's prior term put back, since readers take it out wherever that column is."""
    return run.log_l - run["chi2_prior"] / 2 if "chi2_prior" in run.names else run.log_l


def _as_counts(weights: Floats) -> Floats:
    """A Markov chain's multiplicities again, where they were such; else weights with a peak of 1."""
    least = weights[weights > 0].min()
    if weights.max() < 1e6 * least and np.allclose(weights / least, np.round(weights / least), 0, 1e-6):
        return np.asarray(np.round(weights / least))
    return np.asarray(weights / weights.max())


def _earlier_export(root: str) -> list[Path]:
    """The chain files of an earlier export at this root. A sampler's own are never overwritten or joined."""
    endings = ("_dead-birth.txt", "_dead.txt", ".txt", "dead-birth.txt", "ev.dat")
    present = [*filter(None, map(Root(root).find, endings)), *Root(root).numbered()]
    for path in present:
        if head(path)[0][:1] != [_MARK]:
            raise InputError(
                f"{path} belongs to another program's run. Choose another root, or remove that run."
            )
    return present


def _remove(earlier: Sequence[Path], keeping: Sequence[str]) -> None:
    """What is left of an earlier export would be read as part of the new one."""
    for path in set(earlier) - set(map(Path, keeping)):
        path.unlink()


def _write_table(path: str, columns: Sequence[Floats]) -> None:
    with atomic_path(path) as temporary:
        np.savetxt(temporary, np.column_stack(columns), fmt="%24.16e", header=_MARK, comments="")


def _write_paramnames(run: Run, root: str) -> None:
    sampled = run.names if run.prior.sampled is None else run.prior.sampled
    labels = (" ".join(run.info.labels.get(name, name).split()) for name in run.names)
    lines = (
        f"{name}{'' if name in sampled else '*'}\t{text}"
        for name, text in zip(run.names, labels, strict=True)
    )
    _write_lines(f"{root}.paramnames", lines)


def _write_lines(path: str, lines: Iterable[str]) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


_WRITERS = {
    native.FORMAT: native.write,
    "polychord": _polychord,
    "getdist": _getdist,
    "anesthetic": _anesthetic,
}
