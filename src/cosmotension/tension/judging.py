"""What a verdict takes from beyond the paper: a calibrated p, and how well each dataset is fitted."""

from dataclasses import replace

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.tension.calibration.result import Calibration, CannotCalibrate
from cosmotension.tension.comparison import Comparison
from cosmotension.tension.fit_quality import goodness_of_fit
from cosmotension.tension.tuning import BAD_FIT, CLEARLY, MODERATE, ROUNDING
from cosmotension.tension.verdict import Qualifier, threshold_notes, verdict_of

NOT_ASKED_FOR = "it was not asked for."
NOTHING_TO_TEST = "there is nothing to test."
_NOTES_ON_EQ_27 = ("near-threshold", "not-calibrated", "small-d")


def with_fits(comparison: Comparison) -> Comparison:
    """The comparison with each separate run's goodness of fit, and a qualifier for each bad one."""
    fits = tuple(goodness_of_fit(run) for run in comparison.runs)
    bad = [
        Qualifier("bad-fit", "bad fit", f"{label} is badly fitted even alone: {fit}.")
        for label, fit in zip(comparison.between, fits, strict=True)
        if fit and fit.p is not None and fit.p <= BAD_FIT
    ]
    return replace(comparison, fits=fits, qualifiers=(*comparison.qualifiers, *bad))


def calibration_of(comparison: Comparison) -> Calibration | str:
    """The calibration, or else the reason why none can be trusted."""
    if comparison.joint is None:
        return "there is no joint run."
    # Very weak data can still pull apart, by a log S that is tiny and yet measurable.
    is_faint, log_s = comparison.verdict == "nothing to test", comparison.log_s
    if is_faint and log_s.value > -CLEARLY * (log_s.error or 0) - ROUNDING:
        return NOTHING_TO_TEST
    from cosmotension.tension.calibration.calibrate import calibrate

    try:
        found = calibrate(comparison.marginals, comparison, np.random.default_rng(comparison.seed))
    except CannotCalibrate as reason:
        return f"{reason}."
    except (InputError, np.linalg.LinAlgError) as error:  # mocks take a prediction where no run has been
        return f"the simulation failed: {str(error).rstrip('.')}."
    return NOTHING_TO_TEST if is_faint and found.p > MODERATE else found


def with_calibration(comparison: Comparison, calibration: Calibration | str) -> Comparison:
    """The comparison, with a verdict that follows the calibrated p if `calibration_of` found one."""
    if isinstance(calibration, str):
        return replace(comparison, no_calibration_reason=calibration)
    verdict = verdict_of(calibration.p, comparison.log_s, comparison.d)
    if verdict == "suspicious concordance" and comparison.verdict != verdict:
        verdict = "consistent"  # the mocks' upper end is too sharp to accuse anyone on its own
    warnings = [note for note in comparison.warnings if note.code not in _NOTES_ON_EQ_27]
    return replace(
        comparison,
        calibrated=calibration,
        no_calibration_reason=None,
        verdict=verdict,
        warnings=(*warnings, *threshold_notes(calibration.p)),
    )
