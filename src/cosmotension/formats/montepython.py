"""MontePython: multiplicity, −log L, scaled parameters. A folder with a `log.param` is one run."""

import ast
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cosmotension.formats.chains import consecutive, markov_run, numbered, stacked, with_rows
from cosmotension.formats.companions import Names, optional_names, prior_from_limits
from cosmotension.formats.dead_points import described
from cosmotension.formats.format import Format, Request
from cosmotension.formats.table import read_table
from cosmotension.formats.text import entries, find, understood
from cosmotension.model.arrays import Floats
from cosmotension.runs.info import RunInfo
from cosmotension.runs.run import Run
from cosmotension.runs.weighted import WeightedRun

_DATED = r"\d{4}-\d\d-\d\d_\d+_"
_CHAIN = re.compile(rf"{_DATED}_\d+\.txt(\.gz)?")
_ACCEPTED = ("chain_NS__accepted.txt", "chain_PC__accepted.txt")  # from MultiNest and from PolyChord
ENDINGS = (
    rf"(?<![^/\\])({_DATED}(_\d+\.txt|\.paramnames)|log\.param|chain_(NS|PC)__(accepted|rejected)\.txt)",
    r"_\d+\.txt|\.paramnames|\.txt",
)


def _is_folder(root: str) -> bool:
    return Path(f"{root}_").name == "_"


def _files(root: str) -> list[Path]:
    if not _is_folder(root):
        return numbered(root, "_") or [path for path in [find(root, ".txt")] if path]
    for ending in _ACCEPTED:
        if accepted := find(root, ending):
            return [accepted]
    paths = sorted(path for path in Path(root).iterdir() if _CHAIN.fullmatch(path.name))
    return [path for path in paths if path.suffix != ".gz" or path.with_suffix("") not in paths]


def recognise(request: Request) -> bool:
    root = request.root
    named = _is_folder(root) or re.fullmatch(_DATED, Path(root).name) or root.endswith("__")
    return bool((named or request.stated or find(Path(root).parent / "log.param")) and _files(root))


def read(request: Request) -> Run:
    files = _files(request.root)
    tables = with_rows([read_table(path, [0, 1], may_be_empty=True) for path in files])
    count, folder = tables[0].width - 2, files[0].parent
    stated = _parameters(find(folder / "log.param"))
    if stated and len(stated) != count:
        tables[0].warnings.append(
            f"log.param has {len(stated)} parameters for {count} columns, and was not used."
        )
        stated = {}
    named = find(request.root, ".paramnames") or min(folder.glob("*.paramnames"), default=None)
    names = replace(optional_names(named, count), sampled=None)  # it does not mark derived parameters
    scales, prior = np.ones(count), None
    if stated:
        # Labels in the .paramnames file describe the scaled values.
        labels = {name: re.sub(r"^10\^\{[+-]?\d+\}\s*", "", text) for name, text in names.labels.items()}
        sampled = tuple(name for name, entry in stated.items() if entry[5] != "derived")
        names = Names(tuple(stated), sampled, {name: labels[name] for name in stated if name in labels})
        with understood(folder / "log.param", "MontePython input"):
            scales = np.array([entry[4] for entry in stated.values()], dtype=float)
            limits = {
                name: tuple(None if limit in (None, -1) else limit * entry[4] for limit in entry[1:3])
                for name, entry in stated.items()
            }
        prior = prior_from_limits(limits, names)
    info = described(RunInfo(prior=prior, prior_is_ranges=bool(prior)), names, *tables)
    log_l = np.concatenate([table.log_l(1, -1) for table in tables])
    weights = np.concatenate([table.weights(0) for table in tables])

    def samples() -> Floats:
        return stacked(tables, range(2, 2 + count))() * scales

    if "__accepted" in files[0].name:
        return WeightedRun(
            log_l=log_l, weights=weights, samples=samples, names=names.all, info=info, independent=True
        )
    chains = consecutive([len(table) for table in tables])
    return markov_run(
        log_l, weights, chains, samples=samples, names=names.all, info=info, burn_in=request.burn_in
    )


def _parameters(path: Path | None) -> dict[str, list[Any]]:
    """[start, low, high, step, scale, role] of each column. The file is Python, and is never run."""
    found = {}
    for line, text in entries(path) if path else ():
        if match := re.match(r"""data\.parameters\[['"](.+?)['"]\]\s*=\s*(\[.{0,500}?\])""", text):
            with understood(f"{path}, line {line},", "list of plain values"):
                try:
                    entry = ast.literal_eval(match[2])
                except SyntaxError as error:
                    raise ValueError(error.msg) from error
                if entry[5] == "derived" or (entry[3] != 0 and entry[5] in ("cosmo", "nuisance")):
                    found[match[1]] = entry
    # The chains hold the varied parameters first.
    return dict(sorted(found.items(), key=lambda item: item[1][5] == "derived"))


FORMAT = Format("montepython", ENDINGS, recognise, read)
