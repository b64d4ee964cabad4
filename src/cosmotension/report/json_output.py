"""Results as JSON. A number that is missing or not finite is null."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cosmotension.report.console import emit
from cosmotension.report.locating import locate
from cosmotension.report.words import COMPARISON_STATISTICS, RUN_STATISTICS
from cosmotension.runs.run import Stats
from cosmotension.tension.comparison import Comparison

if TYPE_CHECKING:
    from cosmotension.studies.results import StudyResult


def print_json(document: object) -> None:
    emit(json.dumps(plain(document), indent=2, allow_nan=False))


def plain(value: Any) -> Any:
    """Dataclasses, arrays and tuples as the dictionaries, lists and numbers that JSON holds."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def attributes(result: object, *names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names}


def stats_document(stats: Stats) -> dict[str, Any]:
    return attributes(stats, *RUN_STATISTICS, "diagnostics", "warnings")


def comparison_document(comparison: Comparison, located: bool | None = None) -> dict[str, Any]:
    location = locate(comparison, located)
    return (
        attributes(comparison, "between", *COMPARISON_STATISTICS, "verdict", "method", "warnings")
        | attributes(comparison, "sensitivity", "no_sensitivity_reason")
        | {"location": None, "no_location_reason": None}
        | {"no_location_reason" if isinstance(location, str) else "location": location}
    )


def study_document(result: "StudyResult", located: bool | None = None) -> dict[str, Any]:
    return {
        "runs": [
            attributes(each, "data", "prior")
            | stats_document(each)
            | {"parameters": each.parameters, "file": each.run.info.source}
            for each in result.runs
        ],
        "comparisons": [
            {"prior": each.prior} | comparison_document(each, located) for each in result.comparisons
        ],
    }
