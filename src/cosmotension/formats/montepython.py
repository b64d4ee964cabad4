"""MontePython: multiplicity, −log L, scaled parameters. A folder with a `log.param` is one run."""

import ast
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cosmotension.formats.chains import consecutive, markov_run, numbered, stacked, with_rows
from cosmotension.formats.companions import Names, logged_evidence, optional_names, prior_from_limits
from cosmotension.formats.dead_points import as_nested, described
from cosmotension.formats.format import Format, Request
from cosmotension.formats.multinest import EVIDENCE
from cosmotension.formats.table import read_table
from cosmotension.formats.text import entries, find, is_folder
from cosmotension.runs.info import RunInfo
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Stored
from cosmotension.runs.weighted import WeightedRun

_DATED = r"\d{4}-\d\d-\d\d_\d+_"
_CHAIN = re.compile(rf"{_DATED}_\d+\.txt(\.gz)?", re.IGNORECASE)
_ACCEPTED = ("chain_NS__accepted.txt", "chain_PC__accepted.txt")  # from MultiNest and from PolyChord
_SCALE = re.compile(r"^10\^\{[+-]?\d+\}\s*")
_DERIVED = {"derived": 1, "derived_lkl": 2}
ENDINGS = (
    rf"(?<![^/\\])({_DATED}(_\d+\.txt|\.paramnames)|log\.param|chain_(NS|PC)__(accepted|rejected)\.txt)",
    r"_\d+\.txt|\.paramnames|\.txt",
)


def _files(root: str) -> list[Path]:
    if not is_folder(root):
        return numbered(root, "_") or [path for path in [find(root, ".txt")] if path]
    for ending in _ACCEPTED:
        if accepted := find(root, ending):
            return [accepted]
    paths = sorted(path for path in Path(root).iterdir() if _CHAIN.fullmatch(path.name))
    return [path for path in paths if path.suffix.lower() != ".gz" or path.with_suffix("") not in paths]


def _is_names(path: Path) -> bool:
    return path.suffix.lower() == ".paramnames" and not path.name.startswith("._")


def recognise(request: Request) -> bool:
    root = request.root
    named = is_folder(root) or re.fullmatch(_DATED, Path(root).name) or root.endswith("__")
    return bool((named or request.stated or find(Path(root).parent / "log", ".param")) and _files(root))


def read(request: Request) -> Run:
    files = _files(request.root)
    tables = with_rows([read_table(path, [0, 1], may_be_empty=True) for path in files])
    count, folder = tables[0].width - 2, files[0].parent
    stated, warnings = _parameters(find(f"{folder}/log", ".param"), count)
    named = find(request.root, ".paramnames") or min(filter(_is_names, folder.iterdir()), default=None)
    names = replace(optional_names(named, count), sampled=None)  # it does not mark derived parameters
    scales, prior = np.ones(count), None
    if stated:
        # Labels in the .paramnames file describe the scaled values.
        labels = {name: _SCALE.sub("", text) for name, text in names.labels.items()}
        sampled = tuple(name for name, entry in stated.items() if not entry.rank)
        names = Names(tuple(stated), sampled, {name: labels[name] for name in stated if name in labels})
        scales = np.array([entry.scale for entry in stated.values()])
        prior = prior_from_limits({name: entry.limits for name, entry in stated.items()}, names)
    elif scaled_names := [name for name, label in names.labels.items() if _SCALE.match(label)]:
        warnings.append(f"without log.param, the values of {', '.join(scaled_names)} stay scaled.")
    info = described(
        RunInfo(warnings=(*warnings,)).with_prior(stated=prior, limits_only=bool(prior)), names, *tables
    )
    log_l = np.concatenate([table.log_l(1, -1) for table in tables])
    weights = np.concatenate([table.weights(0) for table in tables])
    scaled = stacked(tables, range(2, 2 + count))
    samples = Stored(lambda wanted: scaled.read(wanted) * scales[[i - 2 for i in wanted]], scaled.columns)
    if "__accepted" in files[0].name:
        if len(logs := list(folder.glob("NS/*-stats.dat"))) == 1 and "_NS_" in files[0].name:
            log_z, notes = logged_evidence(logs[0], EVIDENCE)
            info = as_nested(replace(info, logged_log_z=log_z, warnings=(*info.warnings, *notes)))
        return WeightedRun(
            log_l=log_l, weights=weights, samples=samples, names=names.all, info=info, independent=True
        )
    chains = consecutive([len(table) for table in tables])
    return markov_run(
        log_l, weights, chains, samples=samples, names=names.all, info=info, burn_in=request.burn_in
    )


class _Parameter(NamedTuple):
    limits: tuple[float | None, ...]
    scale: float
    rank: int
    """The chains hold the varied parameters (0), then CLASS's derived ones, then the likelihoods'."""


def _parameters(path: Path | None, count: int) -> tuple[dict[str, _Parameter], list[str]]:
    """What `log.param` says of each column, or why it is not used. The file is Python, and is never run."""
    found = {}
    for line, text in entries(path) if path else ():
        if match := re.match(r"""data\.parameters\[['"](.+?)['"]\]\s*=\s*(\[.{0,500}?\])""", text):
            name = re.sub(r"\s+", "_", re.sub("[$*&]", "", match[1]))  # as in the .paramnames file
            try:
                _, low, high, step, scale, role, *_ = ast.literal_eval(match[2])
                rank = _DERIVED.get(role, 0)
                scale = 1.0 if role == "derived_lkl" else float(scale)
                # The whole number -1 means no limit, but -1.0 is one.
                limits = tuple(None if str(x) in ("None", "-1") else float(x) * scale for x in (low, high))
            except (ValueError, TypeError, SyntaxError):
                return {}, [
                    f"{path}, line {line}: it is not a list of plain values, so the file was not used."
                ]
            found[name] = _Parameter(limits, scale, rank) if rank or step else None
    columns = sorted(((name, each) for name, each in found.items() if each), key=lambda pair: pair[1].rank)
    if columns and len(columns) != count:
        return {}, [f"{path} has {len(columns)} parameters for {count} columns, and was not used."]
    return dict(columns), []


FORMAT = Format("montepython", ENDINGS, recognise, read)
