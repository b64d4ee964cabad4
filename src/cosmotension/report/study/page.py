"""What the page of a study holds."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cosmotension.report import page_figures
from cosmotension.report.matrices import Settings, bayes_matrix, tension_matrix
from cosmotension.report.page_parts import Section, citations, origin, section
from cosmotension.report.study import tables
from cosmotension.report.study.summary import summary
from cosmotension.report.tables import Table, diagnostics_table
from cosmotension.report.words import qualifier_key
from cosmotension.runs.run import Run
from cosmotension.studies.results import StudyComparison, StudyResult

MOST_DRAWN = 8
"""In an overview, the comparisons that get figures, which take about a second and 200 kB each."""


@dataclass(frozen=True)
class _Row:
    """One comparison in every setting. `drawn` has the name and the findings of those that get figures."""

    comparisons: list[StudyComparison]
    statistics: Table
    drawn: list[tuple[str, Section]]


def study_page(result: StudyResult) -> dict[str, Any]:
    study, overview, settings = result.study, tables.is_overview(result), Settings.of(result.grid.settings)
    by_name: dict[str, list[StudyComparison]] = defaultdict(list)
    for each in result.comparisons:
        by_name[" vs ".join(each.between)].append(each)
    chosen = _worth_drawing(list(by_name.values())) if overview else list(result.comparisons)
    rows = {
        name: _Row(
            listed,
            tables.comparisons_table(result, listed),
            [(settings.name(each), section(each)) for each in listed if any(each is x for x in chosen)],
        )
        for name, listed in by_name.items()
    }

    # Only the first model's runs are drawn, and in an overview only the separate ones.
    drawn: dict[str, dict[str, Run]] = defaultdict(dict)
    for run in result.runs:
        if run.model == result.grid.settings[0].model and (len(run.data) == 1 or not overview):
            drawn[run.job.label][run.prior] = run.run
    separate = {label: runs for label, runs in drawn.items() if label in study.file.data}
    distinct = {run.job.key: run for run in reversed(result.runs)}
    once = {
        f"{run.job.label}, {settings.name(run)}" if len(result.grid.settings) > 1 else run.job.label: run
        for run in result.runs
        if distinct[run.job.key] is run
    }
    models = ", ".join(model.name for model in study.models)
    theory = "CAMB" if study.file.exact else "the emulators"
    own_warnings = [f"{label}: {note}" for label, run in once.items() for note in run.warnings]
    return {
        "title": study.name,
        "overview": overview,
        "summary": summary(result),
        "warnings": [*map(str, result.failures), *(() if rows else own_warnings)],
        "rows": rows,
        "setting_name": settings.name,
        "tensions": tension_matrix(result.comparisons),
        "qualifier_key": qualifier_key(result.comparisons),
        "bayes": bayes_matrix(result.models),
        "bayes_tables": tables.bayes_tables(result.models),
        "comparisons": tables.comparisons_table(result, result.comparisons),
        "runs": tables.runs_table(result),
        "evidence": [] if overview else page_figures.evidence_pictures(drawn),
        "priors": page_figures.prior_pictures(separate),
        "diagnostics": diagnostics_table((label, run.diagnostics) for label, run in once.items()),
        "setup": [
            *([("Models", f"{models}, with theory from {theory}")] if models else []),
            *((name, ", ".join(references)) for name, references in study.file.data.items()),
        ],
        "prior_table": tables.priors_table(result),
        # Only the files' names: a page that is passed on should not show its author's folders.
        "sources": [(label, origin(run.run, Path(run.file).name)) for label, run in once.items()],
        "citations": citations([each for row in rows.values() for _, each in row.drawn])
        + [(name, dataset.citation) for name, dataset in study.datasets.items() if dataset.citation],
    }


def _worth_drawing(rows: list[list[StudyComparison]]) -> list[StudyComparison]:
    """Of each row, its first tension or else its first comparison; and of those, the most discrepant."""
    firsts = [next((each for each in row if each.in_tension), row[0]) for row in rows]
    return sorted(firsts, key=lambda each: -each.verdict_sigma.value)[:MOST_DRAWN]
