"""MontePython: multiplicity, −log L, scaled parameters. A folder with a `log.param` is one run."""

import ast
import re
from pathlib import Path
from types import ModuleType

from cosmotension.core.quantities import possible_meanings
from cosmotension.formats import getdist, multinest, polychord
from cosmotension.formats.companions import name_columns
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Format, Root
from cosmotension.formats.rows import Rows
from cosmotension.formats.text import contents, entries, is_number, number
from cosmotension.runs.run import Run

_DATED = r"\d{4}-\d\d-\d\d_\d+_"
_CHAIN = rf"{_DATED}_\d+\.txt"
_NESTED = {"NS": (multinest, "-"), "PC": (polychord, "")}
_ACCEPTED = r"chain_(NS|PC)__accepted\.txt"  # from MultiNest and from PolyChord
_SCALE_IN_LABEL = re.compile(r"^10\^\{[+-]?\d+\}\s*")
_PARAMETER = re.compile(r"""data\.parameters\[['"](.+?)['"]\]\s*=\s*(\[.{0,500}?\])""")
_ARGUMENT = re.compile(r"""^data\.cosmo_arguments\[['"](.+?)['"]\]\s*=\s*([^\s#]+)""", re.MULTILINE)
ENDINGS = (
    rf"(?<![^/\\])({_DATED}(_\d+\.txt|\.paramnames)|log\.param|chain_(NS|PC)__(accepted|rejected)\.txt)",
    *multinest.ENDINGS,
    *polychord.ENDINGS,
    r"_\d+\.txt|\.arguments",
)


def _files(root: Root) -> list[Path]:
    if root.name:
        return root.chains("_")
    return root.listing.matching(_ACCEPTED)[:1] or root.listing.matching(_CHAIN)


def _nested(root: Root) -> tuple[ModuleType, Root] | None:
    """The reader and root of the raw files that `-m NS` or `-m PC` leaves in a folder of their own."""
    for folder, (reader, dash) in _NESTED.items():
        logs = (
            [] if root.name else root.at(f"{root}{folder}/").listing.matching(r".*\.(arguments|paramnames)")
        )
        base = f"{root}{folder}/{logs[0].stem}" if logs else root.text
        raw = root.at(base.removesuffix(dash) + dash)
        if Path(f"{base}_").absolute().parent.name == folder and reader.recognise(raw):
            return reader, raw
    return None


def _log_param(root: Root) -> Path | None:
    return root.folder.find("../log.param" if root.name and _nested(root) else "log.param")


def recognise(root: Root) -> bool:
    """Whether the chains have MontePython's names, or belong to its `log.param`."""
    if _nested(root):
        return bool(_log_param(root) or not root.name)
    if not root.name or re.fullmatch(_DATED, root.name) or root.name.endswith("__") or root.stated:
        return bool(_files(root))
    # A renamed chain has numbered files or names of its own, which the folder's other text files lack.
    renamed = root.numbered("_") or (root.find(".txt") and root.find(".paramnames"))
    others = (polychord.recognise, multinest.recognise, getdist.is_own_export)
    return bool(_log_param(root) and renamed and not any(is_theirs(root) for is_theirs in others))


def read(root: Root) -> Run:
    """A folder's nested run if it has one; or the chains of one job, or those of every job in a folder."""
    log_param = _log_param(root)
    facts = _read_log_param(log_param) if log_param else Facts(program="montepython")
    if nested := _nested(root):
        if root.listing.matching(_CHAIN):
            facts.warn("file-not-read", f"{root} has a nested run, so its Markov chains were not read.")
        run: Run = nested[0].read(nested[1], facts)
        return run
    files = _files(root)
    rows = Rows.read(files, [0, 1], facts)
    count = rows.width - 2
    if facts.names and len(facts.names) != count:
        text = f"{log_param} has {len(facts.names)} parameters for {count} columns, and was not used."
        facts = Facts(program="montepython", warnings=facts.warnings)
        facts.warn("names-unused", text)
    _name_columns(root, count, facts)
    log_l, weights, samples = rows.log_l(1, -1), rows.weights(), rows.stored(range(2, rows.width))
    facts.from_nested_sampler = "__accepted" in files[0].name
    return facts.weighted_run(
        log_l, weights, samples, None if facts.from_nested_sampler else rows.chain_per_file()
    )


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
    facts, roles, limits = Facts(program="montepython"), {}, {}
    for line, text in entries(path):
        if not (match := _PARAMETER.match(text)):
            continue
        name = re.sub(r"\s+", "_", re.sub("[$*&]", "", match[1]))  # as in the .paramnames file
        try:
            value, low, high, step, scale, role, *more = ast.literal_eval(match[2])
            scale = facts.scales[name] = 1.0 if role == "derived_lkl" else float(scale)
            # The whole number -1 means no limit, but -1.0 is one.
            limits[name] = tuple(
                None if str(end) in ("None", "-1") else float(end) * scale for end in (low, high)
            )
            if not step and role in ("cosmo", "nuisance"):
                facts.fixed[name] = float(value) * scale
        except (ValueError, TypeError, SyntaxError):
            facts = Facts(program="montepython")
            facts.warn(
                "names-unused",
                f"{path}, line {line}: it is not a list of plain values, so the file was not used.",
            )
            return facts
        if step and more and more[0] != "flat":
            facts.unstated = f"the {more[0]} prior on {name}"
        roles[name] = role if role in ("derived", "derived_lkl") else "sampled" if step else "fixed"
    for role in ("sampled", "derived", "derived_lkl"):  # the order of the columns
        facts.names += tuple(name for name in roles if roles[name] == role)
    facts.sampled = tuple(name for name in roles if roles[name] == "sampled") or None
    facts.set_limits({name: limits[name] for name in facts.sampled or ()})
    text = contents(path)
    for name, value in _ARGUMENT.findall(text):
        if is_number(value) and possible_meanings(name) and name not in roles:
            facts.fixed[name] = number(value)
    experiments = re.findall(r"^data\.experiments\s*=\s*\[(.*?)\]", text, re.MULTILINE | re.DOTALL)
    facts.data = dict.fromkeys(re.findall(r"""['"](.+?)['"]""", experiments[-1]) if experiments else (), "")
    return facts


FORMAT = Format("montepython", ENDINGS, recognise, read)
