"""Runs, comparisons and studies as tables and sentences."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from cosmotension.report.console import print_table, say
from cosmotension.report.words import COMPARISON_STATISTICS, MEANINGS, RUN_STATISTICS, verdict_sentence
from cosmotension.runs.run import Diagnostics, Run, Stats
from cosmotension.tension.comparison import Comparison

if TYPE_CHECKING:
    from cosmotension.studies.runner import StudyResult

_DIAGNOSTICS = {
    "points": ("points", "{:,}"),
    "effective_samples": ("effective sample size", "{:,.0f}"),
    "live_points": ("live points", "{:,}"),
    "live_evidence": ("evidence left in the live points", "{:.2%}"),
    "insertion_p": ("insertion-index test, p", "{:.2g}"),
    "r_minus_one": ("Gelman-Rubin R − 1 of log L", "{:.2g}"),
}


def print_stats(run: Run, stats: Stats) -> None:
    title = f"{run.info.source or run.info.label} ({run.info.format})"
    print_table(None, _statistic_rows(stats, RUN_STATISTICS), title=title)
    print_table(None, diagnostic_rows(stats.diagnostics), title="Diagnostics")
    information = f" and gain {stats.d_kl.value:.1f} nats over the prior" if stats.d_kl else ""
    say(f"The data constrain about {stats.d.value:.1f} parameters{information}.")


def print_comparison(comparison: Comparison) -> None:
    print_table(
        None, _statistic_rows(comparison, COMPARISON_STATISTICS), title=" vs ".join(comparison.between)
    )
    say(verdict_sentence(comparison))


def print_study(result: "StudyResult") -> None:
    file = result.study.file
    rows: list[list[object]] = []
    for run in result.runs:
        published = file.published.get(run.prior, {}).get(run.job.label, {})
        rows += _rows_beside([run.job.label, run.prior], run, RUN_STATISTICS, published)
    print_table(["Data", "Prior", *RUN_STATISTICS.values()], rows, title="Runs")
    if not result.comparisons:
        return

    rows = []
    tables = {tuple(table.between): table for table in file.compare}
    for each in result.comparisons:
        published = tables[each.between].published.get(each.prior or "", {})
        rows += _rows_beside([" vs ".join(each.between), each.prior], each, COMPARISON_STATISTICS, published)
    print_table(["Between", "Prior", *COMPARISON_STATISTICS.values()], rows, title="Comparisons")
    for each in result.comparisons:
        say(verdict_sentence(each))


def study_warnings(result: "StudyResult") -> Iterator[str]:
    """A comparison repeats its runs' warnings, so those are listed only where there is none."""
    for each in result.comparisons:
        yield from (
            f"{' vs '.join(each.between)}, prior {each.prior}: {warning}" for warning in each.warnings
        )
    for run in () if result.comparisons else result.runs:
        yield from (f"{run.job.label}, prior {run.prior}: {warning}" for warning in run.warnings)


def diagnostic_rows(diagnostics: Diagnostics) -> list[tuple[str, str]]:
    values = ((name, layout, getattr(diagnostics, key)) for key, (name, layout) in _DIAGNOSTICS.items())
    return [(name, layout.format(value)) for name, layout, value in values if value is not None]


def _statistic_rows(result: object, names: Mapping[str, str]) -> list[tuple[object, ...]]:
    return [(name, getattr(result, key), MEANINGS[key]) for key, name in names.items()]


def _rows_beside(
    labels: list[object],
    result: object,
    names: Mapping[str, str],
    published: Mapping[Any, tuple[float, float]],
) -> list[list[object]]:
    """A result's row, with the published values under it if there are any."""
    rows = [[*labels, *(getattr(result, key) for key in names)]]
    if published:
        rows.append(
            [
                "",
                "published",
                *("{:g} ± {:g}".format(*published[key]) if key in published else "" for key in names),
            ]
        )
    return rows
