"""MontePython: multiplicity, −log L, scaled parameters. A folder with a `log.param` is one run."""

import ast
import re
from pathlib import Path

from cosmotension.formats import multinest
from cosmotension.formats.companions import name_columns, read_evidence
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Format, Root
from cosmotension.formats.rows import Rows
from cosmotension.formats.text import entries
from cosmotension.runs.run import Run

_DATED = r"\d{4}-\d\d-\d\d_\d+_"
_ACCEPTED = r"chain_(NS|PC)__accepted\.txt"  # from MultiNest and from PolyChord
_SCALE_IN_LABEL = re.compile(r"^10\^\{[+-]?\d+\}\s*")
_PARAMETER = re.compile(r"""data\.parameters\[['"](.+?)['"]\]\s*=\s*(\[.{0,500}?\])""")
ENDINGS = (
    rf"(?<![^/\\])({_DATED}(_\d+\.txt|\.paramnames)|log\.param|chain_(NS|PC)__(accepted|rejected)\.txt)",
    r"_\d+\.txt|\.paramnames|\.txt",
)


def _files(root: Root) -> list[Path]:
    if root.name:
        return root.chains("_")
    return root.listing.matching(_ACCEPTED)[:1] or root.listing.matching(rf"{_DATED}_\d+\.txt")


def recognise(root: Root) -> bool:
    """Whether the chains have MontePython's names, or lie beside its `log.param`."""
    named = not root.name or re.fullmatch(_DATED, root.name) or root.name.endswith("__")
    return bool((named or root.stated or root.folder.find("log.param")) and _files(root))


def read(root: Root) -> Run:
    """The chains of one job, or those of every job in a folder."""
    log_param, files = root.folder.find("log.param"), _files(root)
    facts = _read_log_param(log_param) if log_param else Facts()
    rows = Rows.read(files, [0, 1], facts)
    count = rows.width - 2
    if facts.names and len(facts.names) != count:
        text = f"{log_param} has {len(facts.names)} parameters for {count} columns, and was not used."
        facts = Facts(warnings=facts.warnings)
        facts.warn("names-unused", text)
    _name_columns(root, count, facts)
    points = rows.log_l(1, -1), rows.weights(), rows.stored(range(2, rows.width))
    if "__accepted" not in files[0].name:
        return facts.weighted_run(*points, rows.chain_per_file())
    facts.from_nested_sampler = True
    logs = root.at(f"{root.folder}NS/").listing.matching(r".*-stats\.dat")
    if len(logs) == 1 and "_NS_" in files[0].name:
        read_evidence(logs[0], multinest.EVIDENCE, facts)
    return facts.weighted_run(*points)


def _name_columns(root: Root, count: int, facts: Facts) -> None:
    """The `.paramnames` file does not mark derived parameters, and its labels describe the scaled values."""
    named = Facts()
    path = root.find(".paramnames") or min(root.listing.matching(r".*\.paramnames"), default=None)
    name_columns(path, count, named)
    if facts.names:
        facts.labels = {name: _SCALE_IN_LABEL.sub("", label) for name, label in named.labels.items()}
        return
    facts.names, facts.labels = named.names, named.labels
    facts.warnings += named.warnings
    if scaled := [name for name, label in named.labels.items() if _SCALE_IN_LABEL.match(label)]:
        facts.warn("values-scaled", f"without log.param, the values of {', '.join(scaled)} stay scaled.")


def _read_log_param(path: Path) -> Facts:
    """What `log.param` says of each column. The file is Python, and is never run."""
    facts, roles, limits = Facts(), {}, {}
    for line, text in entries(path):
        if not (match := _PARAMETER.match(text)):
            continue
        name = re.sub(r"\s+", "_", re.sub("[$*&]", "", match[1]))  # as in the .paramnames file
        try:
            _, low, high, step, scale, role, *_ = ast.literal_eval(match[2])
            scale = facts.scales[name] = 1.0 if role == "derived_lkl" else float(scale)
            # The whole number -1 means no limit, but -1.0 is one.
            limits[name] = tuple(
                None if str(end) in ("None", "-1") else float(end) * scale for end in (low, high)
            )
        except (ValueError, TypeError, SyntaxError):
            facts = Facts()
            facts.warn(
                "names-unused",
                f"{path}, line {line}: it is not a list of plain values, so the file was not used.",
            )
            return facts
        roles[name] = role if role in ("derived", "derived_lkl") else "sampled" if step else "fixed"
    for role in ("sampled", "derived", "derived_lkl"):  # the order of the columns
        facts.names += tuple(name for name in roles if roles[name] == role)
    facts.sampled = tuple(name for name in roles if roles[name] == "sampled") or None
    facts.set_limits(limits)
    return facts


FORMAT = Format("montepython", ENDINGS, recognise, read)
