"""Nested_fit: weight, +log L and parameters in one file, and the births in another."""

from cosmotension.core.errors import InputError
from cosmotension.formats.companions import logged_evidence, optional_names, read_ranges
from cosmotension.formats.dead_points import described, read_posterior
from cosmotension.formats.format import Format, Request
from cosmotension.formats.table import head, read_table
from cosmotension.formats.text import find, need
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Stored

ENDINGS = (r"(?<=nf_output_points)\.\w+", r"(?<=nf_output_)(?!points)\w+\.\w+", r"\.(txt|paramnames|ranges)")
_EVIDENCE = r"Final_evidence_\(log\):\s*(\S+)\s+Evidence_estimated_uncertainty_\(log\):\s*(\S+)"


def _points_root(root: str) -> str:
    return f"{root}points" if root.endswith("nf_output_") else root


def recognise(request: Request) -> bool:
    root = _points_root(request.root)
    if not (path := find(root, ".txt")):
        return False
    return request.stated or root.endswith("nf_output_points") or "lnlikelihood" in "".join(head(path)[0])


def read(request: Request) -> Run:
    root = _points_root(request.root)
    prefix = root.removesuffix("points")
    points = read_table(need(root, ".txt", "the points"), [0, 1])
    names = optional_names(find(root, ".paramnames"), points.width - 2)
    log_z, warnings = logged_evidence(find(prefix, "res.dat"), _EVIDENCE)
    info = RunInfo(logged_log_z=log_z, warnings=tuple(warnings)).with_prior(stated=read_ranges(root, names))
    if not (path := find(prefix, "diag.dat")):
        return read_posterior(points, 1, names, info, normalised=False)
    births = read_table(path, [0])
    if len(births) + len(births.warnings) != len(points) + len(points.warnings):
        raise InputError(
            f"{path} has {len(births)} rows, but {points.path.name} has {len(points)}. "
            "Check that both are whole and come from the same run."
        )
    count = min(len(points), len(births))
    return NestedRun(
        log_l=points.log_l(1)[:count],
        log_l_birth=births.log_l(0)[:count],
        samples=Stored(points.load, range(2, points.width))[:count],
        names=names.all,
        info=described(info, names, points, births),
    )


FORMAT = Format("nested_fit", ENDINGS, recognise, read)
