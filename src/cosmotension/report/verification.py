"""The result of `run --verify`, as tables and as JSON."""

from typing import Any

from cosmotension.report.console import print_table
from cosmotension.studies.results import StudyResult
from cosmotension.studies.verify import Verification


def print_verification(result: StudyResult, verification: Verification) -> None:
    print()
    print_table(
        ["Data", "Prior", "Δ log Z", "Δ⟨log L⟩", "rms Δχ²"],
        [
            (
                run.job.label,
                run.prior,
                x.log_z,
                x.mean_log_l,
                None if x.rms_chi2 is None else f"{x.rms_chi2:.2g}",
            )
            for run, x in zip(result.runs, verification.runs, strict=True)
        ],
        title=f"What exact CAMB would add, from {verification.samples} posterior samples of each run",
    )
    if result.comparisons:
        pairs = zip(result.comparisons, verification.comparisons, strict=True)
        rows = [(" vs ".join(each.between), each.prior, x.log_r, x.log_s) for each, x in pairs]
        print_table(["Between", "Prior", "Δ log R", "Δ log S"], rows)


def add_verification(document: dict[str, Any], verification: Verification) -> dict[str, Any]:
    """A study's JSON, with a `camb_shift` in each run and comparison."""
    for key, shifts in ("runs", verification.runs), ("comparisons", verification.comparisons):
        for entry, shift in zip(document[key], shifts, strict=True):
            entry["camb_shift"] = shift
    return document
