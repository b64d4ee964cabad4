"""The result of a comparison, and how draws of log R, log S and d become one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.estimate import Estimate
from cosmotension.runs.draws import Draws
from cosmotension.runs.run import Run
from cosmotension.tension.probability import Verdict, log_tension_probability, threshold_notes, verdict_of
from cosmotension.tension.results import Location, Sensitivity
from cosmotension.tension.tails import sigma_of

Method = Literal["joint", "gaussian"]

_ROUNDING = 1e-9


@dataclass(frozen=True, repr=False, kw_only=True)
class Comparison:
    """Whether datasets agree. `log_r` and `log_i` are None where the runs cannot give them."""

    log_r: Estimate | None
    log_i: Estimate | None
    log_s: Estimate
    d: Estimate
    p: Estimate
    sigma: Estimate
    verdict: Verdict
    method: Method
    warnings: tuple[str, ...]
    between: tuple[str, ...]
    prior: str | None = None
    """The name of the prior, in a study."""
    runs: tuple[Run, ...] = field(default=(), compare=False)
    joint: Run | None = field(default=None, compare=False)
    sensitivity: Sensitivity | None = None
    no_sensitivity_reason: str | None = None
    """Why `sensitivity` is None."""
    non_gaussianity: float | None = None
    """For an estimate with no joint run, how far the posteriors are from Gaussian, in nats."""
    params: tuple[str, ...] | None = None
    """The shared parameters, where the user named them."""
    seed: int = 0

    @cached_property
    def location(self) -> Location:
        """Where the tension lies. It loads the parameters, and raises InputError if none are shared."""
        from cosmotension.tension.location import locate

        return locate(self.runs, self.joint, self.between, self.log_s, self.params, self.seed)

    def __repr__(self) -> str:
        values = ", ".join(
            f"{key}={getattr(self, key)}" for key in ("log_r", "log_i", "log_s", "d", "p", "sigma")
        )
        warnings = "".join(f"\n  warning: {warning}" for warning in self.warnings)
        return f"Comparison({' vs '.join(self.between)}: {self.verdict}; {values}){warnings}"


def judge_runs(drawn: Sequence[Draws], labels: Sequence[str], warnings: Sequence[str] = ()) -> Comparison:
    """Eqs. 8 to 10, from each run's draws, the joint run's last."""
    log_z = [each.log_z for each in drawn if each.log_z is not None]
    return judge(
        log_r=joint_minus_separate(log_z) if len(log_z) == len(drawn) else None,  # Eq. 8
        log_r_has_error=all(each.log_z_has_error for each in drawn),
        log_s=joint_minus_separate([each.mean_log_l for each in drawn]),  # Eqs. 9, 10: log Z + D = ⟨log L⟩
        d=-joint_minus_separate([each.d for each in drawn]),
        method="joint",
        between=labels[:-1],
        warnings=warnings,
    )


def joint_minus_separate(values: Sequence[Floats]) -> Floats:
    """The last of `values` less the sum of the others."""
    return np.asarray(values[-1] - np.sum(values[:-1], axis=0))


def judge(
    *,
    log_s: Floats,
    d: Floats,
    log_r: Floats | None,
    log_r_has_error: bool = True,
    method: Method,
    between: Sequence[str],
    warnings: Sequence[str] = (),
) -> Comparison:
    """Proposition 2 on draws. p and sigma are taken at the mean log S and d, with errors from the draws."""
    log_p, log_p_draws = log_tension_probability(log_s.mean(), d.mean()), log_tension_probability(log_s, d)
    p = Estimate(float(np.exp(log_p)), float(np.exp(log_p_draws).std(ddof=1)))
    sigma = Estimate(float(sigma_of(log_p)), float(sigma_of(log_p_draws).std(ddof=1)))

    notes = [*warnings, *threshold_notes(p)]
    # A d of 1 that is measured a hair below it changes p by less than is printed.
    if d.mean() < 0.995:
        notes.append(f"d = {Estimate.of(d)} is below 1, so p uses the floor d = 1.")
    chi2 = d - 2 * log_s
    weak = d.mean() < -_ROUNDING or chi2.mean() < -2 * chi2.std() - _ROUNDING
    if weak:
        notes.append(
            "d is negative or log S exceeds d/2, as for weak data where the prior dominates: "
            "p is not calibrated there."
        )
    return Comparison(
        log_r=None if log_r is None else Estimate.of(log_r, has_error=log_r_has_error),
        log_i=None if log_r is None else Estimate.of(log_r - log_s, has_error=log_r_has_error),  # Eq. 10
        log_s=Estimate.of(log_s),
        d=Estimate.of(d),
        p=p,
        sigma=sigma,
        verdict=verdict_of(p, may_be_concordant=not weak and d.mean() >= 1),
        method=method,
        warnings=tuple(notes),
        between=tuple(between),
    )
