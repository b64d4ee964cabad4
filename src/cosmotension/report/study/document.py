"""A study as JSON."""

from collections.abc import Sequence
from typing import Any

from cosmotension.report.json_output import attributes, comparison_document, stats_document
from cosmotension.report.located import Located
from cosmotension.studies.results import StudyResult
from cosmotension.studies.verify import Verification


def study_document(
    result: StudyResult, comparisons: Sequence[Located], verification: Verification | None
) -> dict[str, Any]:
    runs = [
        attributes(each, "data", "prior", "model")
        | stats_document(each)
        | attributes(each, "fit", "parameters", "file")
        for each in result.runs
    ]
    compared = [
        attributes(each.comparison, "prior", "model") | comparison_document(each) for each in comparisons
    ]
    if verification:
        for entry, shift in zip(
            runs + compared, (*verification.runs, *verification.comparisons), strict=True
        ):
            entry["camb_shift"] = shift
    return {"runs": runs, "comparisons": compared} | attributes(result, "models", "groups", "failures")
