"""Runs, comparisons and studies as tables and sentences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cosmotension.report import tables
from cosmotension.report.console import print_table, say
from cosmotension.report.locating import is_tension, locate
from cosmotension.report.words import (
    COMPARISON_STATISTICS,
    RUN_STATISTICS,
    direction_sentence,
    verdict_sentence,
)
from cosmotension.runs.run import Run, Stats
from cosmotension.tension.comparison import Comparison

if TYPE_CHECKING:
    from cosmotension.studies.results import StudyResult


def print_stats(run: Run, stats: Stats) -> None:
    title = f"{run.info.source or run.info.label} ({run.info.format})"
    _print(tables.statistics_table(title, stats, RUN_STATISTICS))
    print_table(None, tables.diagnostic_rows(stats.diagnostics), title="Diagnostics")
    information = f" and gain {stats.d_kl.value:.1f} nats over the prior" if stats.d_kl else ""
    say(f"The data constrain about {stats.d.value:.1f} parameters{information}.")


def print_comparison(comparison: Comparison, located: bool | None = None) -> None:
    _print(tables.statistics_table(" vs ".join(comparison.between), comparison, COMPARISON_STATISTICS))
    if comparison.sensitivity:
        _print(tables.sensitivity_table(comparison.sensitivity))
    _print_location_tables(comparison, located)
    _print_sentences(comparison, located)


def print_study(result: "StudyResult", located: bool | None = None) -> None:
    _print(tables.study_runs_table(result))
    _print(tables.study_comparisons_table(result))
    for i, each in enumerate(result.comparisons):
        if i:
            say()
        _print_sentences(each, located)
        if located:
            say()
            _print_location_tables(each, located)


def comparison_warnings(comparison: Comparison, located: bool | None = None) -> tuple[str, ...]:
    location = locate(comparison, located)
    return (*comparison.warnings, *(() if isinstance(location, str) else location.warnings))


def study_warnings(result: "StudyResult", located: bool | None = None) -> Iterator[str]:
    """A comparison repeats its runs' warnings, so those are listed only where there is none."""
    for each in result.comparisons:
        subject = f"{' vs '.join(each.between)}, prior {each.prior}"
        yield from (f"{subject}: {warning}" for warning in comparison_warnings(each, located))
    for run in () if result.comparisons else result.runs:
        yield from (f"{run.job.label}, prior {run.prior}: {warning}" for warning in run.warnings)


def _print_sentences(comparison: Comparison, located: bool | None) -> None:
    say(verdict_sentence(comparison))
    if not isinstance(location := locate(comparison, located), str):
        say(f"  Where: {direction_sentence(comparison, location)}")
    elif located or (located is None and is_tension(comparison)):
        say(f"  Where: not shown: {location}")
    if comparison.sensitivity:
        say(f"  Prior: {comparison.sensitivity.summary}")
    elif comparison.log_r and comparison.no_sensitivity_reason:
        say(f"  Prior: not narrowed: {comparison.no_sensitivity_reason}")


def _print_location_tables(comparison: Comparison, located: bool | None) -> None:
    if not isinstance(location := locate(comparison, located), str):
        _print(tables.shifts_table(location))
        _print(tables.checks_table(location))


def _print(table: tables.Table) -> None:
    if table.rows:
        print_table(table.header, table.rows, title=table.title)
