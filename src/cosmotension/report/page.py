"""The report on a comparison or a study: one page that needs no other file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cosmotension.core.errors import InputError
from cosmotension.report import page_figures, tables
from cosmotension.report.destination import checked_destination
from cosmotension.report.html import CONTOUR_CITATION, METHOD_CITATION, Picture, write_page
from cosmotension.report.located import Located
from cosmotension.report.words import COMPARISON_STATISTICS, RUN_STATISTICS, direction_sentence
from cosmotension.runs.run import Run
from cosmotension.tension.compare import labels_of
from cosmotension.tension.comparison import Comparison

if TYPE_CHECKING:
    from cosmotension.studies.results import StudyResult


@dataclass(frozen=True)
class _Part:
    """A sentence, with the figures and tables that bear it out."""

    sentence: str
    figures: Sequence[Picture] = ()
    numbers: Sequence[tables.Table] = ()
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class _Section:
    comparison: Comparison
    location: _Part
    sensitivity: _Part


def write_report(
    result: "Comparison | StudyResult", path: str | os.PathLike[str], *, warnings: Sequence[str] = ()
) -> None:
    """Write the page: the verdict, then tables, figures, diagnostics, sources and what to cite.

    warnings: any more to show under the verdict, besides the result's own.
    """
    checked_destination(path)
    if isinstance(result, Comparison):
        write_page(path, "comparison.html", more_warnings=warnings, **_comparison_page(result))
    elif hasattr(result, "study"):
        write_page(path, "study.html", more_warnings=warnings, **_study_page(result))
    else:
        raise InputError(f"a report is of what compare or run_study returns, not of {type(result).__name__}.")


def _comparison_page(comparison: Comparison) -> dict[str, Any]:
    runs = dict(zip(comparison.between, comparison.runs, strict=False))
    separate = {label: {"": run} for label, run in runs.items()}
    if comparison.joint is not None:
        runs[f"{labels_of([*comparison.runs, comparison.joint])[-1]} (joint)"] = comparison.joint
    stats = {label: run.stats(seed=comparison.seed) for label, run in runs.items()}
    rows = [[label, *(getattr(each, key) for key in RUN_STATISTICS)] for label, each in stats.items()]
    section = _section(comparison)
    return {
        "title": " vs ".join(comparison.between),
        "section": section,
        "statistics": tables.statistics_table("", comparison, COMPARISON_STATISTICS),
        "runs": tables.Table("", ["Run", *RUN_STATISTICS.values()], rows),
        "evidence": page_figures.evidence_pictures({label: {"": run} for label, run in runs.items()}),
        "priors": page_figures.prior_pictures(separate),
        "diagnostics": tables.diagnostics_table((label, each.diagnostics) for label, each in stats.items()),
        "sources": [(label, _origin(run, run.info.source)) for label, run in runs.items()],
        "citations": _citations([comparison]),
    }


def _study_page(result: "StudyResult") -> dict[str, Any]:
    study = result.study
    groups: dict[str, list[_Section]] = {}
    for each in result.comparisons:
        groups.setdefault(" vs ".join(each.between), []).append(_section(each))
    by_data: dict[str, dict[str, Run]] = {}
    for run in result.runs:
        by_data.setdefault(run.job.label, {})[run.prior] = run.run
    separate = {run.job.label: by_data[run.job.label] for run in result.runs if len(run.data) == 1}
    labels = [
        f"{run.job.label}, {run.prior}" if len(study.priors) > 1 else run.job.label for run in result.runs
    ]
    theory = "CAMB" if study.file.exact else "the emulators"
    return {
        "title": study.name,
        "groups": groups,
        "warnings": []
        if groups
        else [f"{run.job.label}: {note}" for run in result.runs for note in run.warnings],
        "comparisons": tables.study_comparisons_table(result),
        "matrix": page_figures.matrix_pictures(result.comparisons),
        "runs": tables.study_runs_table(result),
        "evidence": page_figures.evidence_pictures(by_data),
        "priors": page_figures.prior_pictures(separate),
        "diagnostics": tables.diagnostics_table(
            zip(labels, (run.diagnostics for run in result.runs), strict=True)
        ),
        "setup": [
            *([("Model", f"{study.file.model}, with theory from {theory}")] if study.file.model else []),
            *((name, ", ".join(references)) for name, references in study.file.data.items()),
        ],
        "prior_table": _prior_table(study.file.priors),
        # Only the files' names: a page that is passed on should not show its author's folders.
        "sources": [
            (label, _origin(run.run, Path(run.run.info.source).name))
            for label, run in zip(labels, result.runs, strict=True)
        ],
        "citations": _citations(result.comparisons)
        + [(name, dataset.citation) for name, dataset in study.datasets.items() if dataset.citation],
    }


def _section(comparison: Comparison) -> _Section:
    located = Located.of(comparison)
    if (location := located.location) is None:
        where = _Part(f"This cannot be shown: {located.reason}")
    else:
        shown = [tables.shifts_table(location), tables.checks_table(location)]
        where = _Part(
            direction_sentence(comparison, location),
            page_figures.location_pictures(comparison),
            shown,
            location.warnings,
        )
    if sensitivity := comparison.sensitivity:
        shown = [tables.sensitivity_table(sensitivity)]
        narrowed = _Part(sensitivity.summary, page_figures.sensitivity_pictures(comparison), shown)
    else:
        narrowed = _Part(f"This cannot be shown: {comparison.no_sensitivity_reason or 'there is no log R.'}")
    return _Section(comparison, where, narrowed)


def _origin(run: Run, source: str) -> str:
    kind = f" ({run.info.format})" if source and run.info.format else ""
    settings = ", ".join(f"{key} {value}" for key, value in run.info.settings.items() if value is not None)
    return f"{source or 'made in memory'}{kind}\n{settings}".strip()


def _prior_table(priors: Mapping[str, Mapping[str, Mapping[str, Sequence[float]]]]) -> tables.Table:
    def spelt(description: Mapping[str, Sequence[float]]) -> str:
        ((kind, numbers),) = description.items()
        listed = ", ".join(f"{number:.10g}" for number in numbers)
        return f"[{listed}]" if kind == "uniform" else f"{kind}({listed})"

    names = dict.fromkeys(name for prior in priors.values() for name in prior)
    rows = [
        [name, *(spelt(prior[name]) if name in prior else None for prior in priors.values())]
        for name in names
    ]
    return tables.Table("Priors", ["Parameter", *priors], rows)


def _citations(comparisons: Sequence[Comparison]) -> list[tuple[str, str]]:
    found = [METHOD_CITATION]
    if any(len(each.between) == 1 for each in comparisons):
        found.append(("Correlated datasets", "Lemos et al. 2020 (arXiv:1910.07820)"))
    locations = [Located.of(each).location for each in comparisons]
    if any(location and location.checks for location in locations):
        raveri = "Raveri & Hu 2019 (arXiv:1806.04649); Raveri & Doux 2021 (arXiv:2105.03324)"
        found.append(("The cross-checks", raveri))
    return [*found, CONTOUR_CITATION]
