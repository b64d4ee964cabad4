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
    document = {
        "runs": [
            attributes(each, "data", "prior")
            | stats_document(each)
            | {"parameters": each.parameters, "file": each.run.info.source}
            for each in result.runs
        ],
        "comparisons": [{"prior": each.comparison.prior} | comparison_document(each) for each in comparisons],
    }
    for key in ("runs", "comparisons") if verification else ():
        for entry, shift in zip(document[key], getattr(verification, key), strict=True):
            entry["camb_shift"] = shift
    return document
