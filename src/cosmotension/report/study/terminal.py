"""A study, and its check against CAMB, as tables and sentences."""

from collections.abc import Iterator, Sequence

from cosmotension.report import tables
from cosmotension.report.console import print_table, say
from cosmotension.report.located import Located
from cosmotension.report.terminal import print_location, print_sentences, show
from cosmotension.studies.results import StudyResult
from cosmotension.studies.verify import Verification


def print_study(result: StudyResult, comparisons: Sequence[Located], *, with_shifts: bool) -> None:
    show(tables.study_runs_table(result))
    show(tables.study_comparisons_table(result))
    for i, each in enumerate(comparisons):
        if i:
            say()
        print_sentences(each)
        if with_shifts:
            say()
            print_location(each)


def study_warnings(result: StudyResult, comparisons: Sequence[Located]) -> Iterator[str]:
    """A comparison repeats its runs' warnings, so those are listed only where there is none."""
    for each in comparisons:
        subject = f"{' vs '.join(each.comparison.between)}, prior {each.comparison.prior}"
        yield from (f"{subject}: {warning}" for warning in each.warnings)
    for run in () if comparisons else result.runs:
        yield from (f"{run.job.label}, prior {run.prior}: {warning}" for warning in run.warnings)


def print_verification(result: StudyResult, verification: Verification) -> None:
    rows = [
        (run.job.label, run.prior, x.log_z, x.mean_log_l, x.rms_chi2 and f"{x.rms_chi2:.2g}")
        for run, x in zip(result.runs, verification.runs, strict=True)
    ]
    title = f"\nWhat exact CAMB would add, from {verification.samples} posterior samples of each run"
    print_table(["Data", "Prior", "Δ log Z", "Δ⟨log L⟩", "rms Δχ²"], rows, title=title)
    pairs = zip(result.comparisons, verification.comparisons, strict=True)
    shifts = [(" vs ".join(each.between), each.prior, x.log_r, x.log_s) for each, x in pairs]
    show(tables.Table("", ["Between", "Prior", "Δ log R", "Δ log S"], shifts))
