"""Nested_fit: weight, +log L and parameters in one file, and the births in another."""

from cosmotension.core.errors import InputError
from cosmotension.formats.companions import name_columns, read_evidence, read_ranges
from cosmotension.formats.dead_points import posterior_run
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Format, Root
from cosmotension.formats.table import head, read_table
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Stored

ENDINGS = (r"(?<=nf_output_points)\.\w+", r"(?<=nf_output_)(?!points)\w+\.\w+", r"\.(txt|paramnames|ranges)")
_EVIDENCE = r"Final_evidence_\(log\):\s*(\S+)\s+Evidence_estimated_uncertainty_\(log\):\s*(\S+)"


def _points_root(root: Root) -> Root:
    return root.at(f"{root}points") if root.text.endswith("nf_output_") else root


def recognise(root: Root) -> bool:
    """Whether the points' file has Nested_fit's name or header."""
    points = _points_root(root)
    if not (path := points.find(".txt")):
        return False
    has_header = "weight lnlikelihood" in " ".join(" ".join(head(path)[0]).split())
    return root.stated or points.text.endswith("nf_output_points") or has_header


def read(root: Root) -> Run:
    """The nested run, or its posterior if the births are missing."""
    root, facts = _points_root(root), Facts()
    prefix = root.at(root.text.removesuffix("points"))
    points = read_table(root.need(".txt", "the points"), [0, 1])
    name_columns(root.find(".paramnames"), points.width - 2, facts)
    read_ranges(root, facts)
    facts.limits_only = False  # its priors are always uniform
    read_evidence(prefix.find("res.dat"), _EVIDENCE, facts)
    if not (path := prefix.find("diag.dat")):
        return posterior_run(points, 1, facts, normalised=False)
    births = read_table(path, [0])
    if len(births) + len(births.warnings) != len(points) + len(points.warnings):
        raise InputError(
            f"{path} has {len(births)} rows, but {points.path.name} has {len(points)}. "
            "Check that both are whole and come from the same run."
        )
    facts.warnings += points.warnings + births.warnings
    rows = slice(min(len(points), len(births)))
    samples = Stored(points.load, range(2, points.width))
    return facts.nested_run(points.log_l(1)[rows], births.log_l(0)[rows], samples[rows])


FORMAT = Format("nested_fit", ENDINGS, recognise, read)
