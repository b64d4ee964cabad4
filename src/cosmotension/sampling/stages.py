"""The two stages, run in turn. They check each other, and a run's errors and warnings say how that went."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from cosmotension import __version__
from cosmotension.core.arrays import Floats
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.runs.draws import Moments
from cosmotension.runs.info import RunInfo
from cosmotension.runs.nested import NestedRun
from cosmotension.runs.tuning import INSERTION_ALARM, UNFINISHED_SHARE
from cosmotension.runs.weighted import WeightedRun
from cosmotension.sampling.bridge import MAX_STORED, Bridge
from cosmotension.sampling.nested import nested_sampling
from cosmotension.sampling.prior_draws import allowed_fraction, first_points
from cosmotension.sampling.progress import Show
from cosmotension.sampling.refinement import Refiner, shortfall
from cosmotension.sampling.tails import missed_tail
from cosmotension.sampling.target import Target

NESTED_CALLS = 200_000_000  # the default budget of the first stage
REFINEMENT_CALLS = 1_000_000  # and of the second, unless the first took more
NESTED_SHARE = 0.8  # of a stated budget
DRAWS_PER_LIVE_POINT = 16  # refinement's least, so that the posterior is well sampled too
MAX_SCOUTS = 64
MIN_EFFECTIVE_DRAWS = 50
MIN_ACCEPTANCE = 0.02
DISAGREEMENT = 4.5  # standard errors
TAIL_ALARM = 3.0  # errors of d
OUT_OF_CALLS = "the calls ran out before the posterior was reached. Raise max_calls."
NAMES = ("log Z", "the mean of log L", "d")


@dataclass(frozen=True)
class Settings:
    nlive: int
    nprior: int
    seed: int
    refine: bool
    max_calls: int | None


def run_stages(target: Target, settings: Settings, show: Show) -> NestedRun:
    """If the first attempt fails its checks, a second uses longer chains, where the budget allows."""
    rng = np.random.default_rng(settings.seed)
    attempt = _Attempt(target, settings, show, rng, careful=False)
    if attempt.suspect and 8 * target.calls < (settings.max_calls or NESTED_CALLS):
        attempt = _Attempt(target, settings, show, rng, careful=True)
    return attempt.run()


class _Attempt:
    def __init__(
        self, target: Target, settings: Settings, show: Show, rng: np.random.Generator, careful: bool
    ) -> None:
        self._target, self._settings, self._rng = target, settings, rng
        self._warnings: list[str] = []
        self._refinement: WeightedRun | None = None
        self._names = (*target.space.prior.names, *target.space.prior.derived)
        start, stated = target.calls, settings.max_calls

        z, log_l = first_points(target, settings.nprior, rng)
        if np.all(log_l == log_l[0]):
            self._warnings.append(
                f"log L is {log_l[0]:g} at all {len(z):,} prior draws, so any small peak was missed. "
                "If that value stands for zero likelihood, return -inf; or narrow the prior."
            )
        self._fraction, self._fraction_error = allowed_fraction(target.space, rng)
        budget = NESTED_CALLS if stated is None else stated * (NESTED_SHARE if settings.refine else 1)
        label = "Nested sampling, again" if careful else "Nested sampling"
        self._dead = dead = nested_sampling(
            target,
            z,
            log_l,
            settings.nlive,
            careful,
            budget,
            rng,
            lambda done: show(label, done, target.calls),
        )
        self._nested_calls = target.calls - start
        if not dead.finished:
            self._warnings.append(
                f"nested sampling ran out of calls, after {target.calls:,}. Raise max_calls."
            )

        nested = NestedRun(log_l=dead.log_l, log_l_birth=dead.log_l_birth)
        target.space.check_reach(dead.z, nested.weights)
        if not settings.refine:
            if not dead.finished and (nested.diagnostics.live_evidence or 0) > UNFINISHED_SHARE:
                raise InputError(OUT_OF_CALLS)
            insertion_p = nested.diagnostics.insertion_p
            self.suspect = insertion_p is not None and insertion_p < INSERTION_ALARM
            return
        refiner = Refiner(target, dead.z, dead.log_l, nested.weights, rng)
        scouts = z[np.isfinite(log_l)][: min(4 + settings.nlive // 25, MAX_SCOUTS)]
        affordable = stated is None or stated > 2 * target.calls
        self._lost_mode = affordable and refiner.add_lost_modes(scouts, rng.spawn(1)[0])
        if self._lost_mode:
            self._warnings.append(
                "nested sampling lost a mode that a later search found, and there may be more. Raise nlive."
            )
        bridge = refiner.run(
            min(DRAWS_PER_LIVE_POINT * settings.nlive, MAX_STORED),
            stated or target.calls + max(REFINEMENT_CALLS, self._nested_calls),
            self._fraction_error**2,
            lambda done: show("Refining", done, target.calls),
        )
        # Chains that seldom jump have not forgotten the nested stage, so would not check it.
        if bridge.effective_draws >= MIN_EFFECTIVE_DRAWS and refiner.acceptance >= MIN_ACCEPTANCE:
            self.suspect = not self._accept(bridge, nested) and not self._lost_mode
        elif dead.finished:
            self.suspect = False
            self._warnings.append(
                "refinement failed, so these are the nested stage's results. Raise nlive or max_calls."
            )
        else:
            raise InputError(OUT_OF_CALLS)

    def _accept(self, bridge: Bridge, nested: NestedRun) -> bool:
        """Take the refined results. Returns whether the nested stage agrees with them."""
        mean, covariance = bridge.estimate()
        stopped_short = shortfall(mean, covariance, self._fraction_error**2) > 1
        mean[0] -= math.log(self._fraction)
        covariance[0, 0] += self._fraction_error**2
        if stopped_short:
            errors = (f"{name} to {x**0.5:.2g}" for name, x in zip(NAMES, np.diag(covariance), strict=True))
            self._warnings.append(
                f"refinement ran out of calls, knowing {', '.join(errors)}. Raise max_calls."
            )

        draws = nested.draws(400, self._rng)
        plain = np.array([draws.log_z, draws.mean_log_l, draws.d])
        gaps = mean - plain.mean(axis=1)
        sigmas = abs(gaps) / (np.sqrt(plain.var(axis=1) + np.diag(covariance)) + 1e-6)
        worst = sigmas.argmax()
        agree = bool(sigmas[worst] <= DISAGREEMENT)
        if not agree:
            self._warnings.append(
                f"the two stages disagree: {NAMES[worst]} is {mean[worst]:.2f} refined, but "
                f"{plain[worst].mean():.2f} ± {plain[worst].std():.2f} from nested sampling. "
                f"The errors are widened to match. Raise {'nlive' if self._dead.finished else 'max_calls'}."
            )
            covariance += np.outer(gaps, gaps) / 4
        if self._lost_mode:  # others may be missing, so claim no more than the nested stage does
            covariance += np.cov(plain)

        z, log_l, weights = bridge.posterior()
        posterior = WeightedRun(log_l=log_l, weights=weights, samples=self._columns(z), names=self._names)
        missed, error = missed_tail(nested, posterior)
        if missed > max(DISAGREEMENT * error, TAIL_ALARM * covariance[2, 2] ** 0.5):
            self._warnings.append(
                f"refinement missed part of the posterior's faint tail, so d may be {missed:.2g} too low. "
                "Its error is widened to match. Compare seeds."
            )
            covariance[2, 2] += missed**2
        self._refinement = WeightedRun(
            log_l=log_l,
            weights=weights,
            samples=posterior.samples,
            names=self._names,
            independent=True,
            moments=Moments(mean, covariance),
        )
        return agree

    def _columns(self, z: Floats) -> Floats:
        """The sampled parameters, then the derived ones."""
        space = self._target.space
        theta = space.parameters(z)
        if not space.prior.derived:
            return theta
        columns = space.prior.columns(np.asfortranarray(theta))
        return np.column_stack(
            [theta, *(np.broadcast_to(columns[name], len(z)) for name in space.prior.derived)]
        )

    def run(self) -> NestedRun:
        prior, dead = self._target.space.prior, self._dead
        spent = {"calls": self._target.calls, "nested_calls": self._nested_calls}
        info = RunInfo(
            settings=asdict(self._settings) | spent | {"version": __version__}, warnings=tuple(self._warnings)
        ).with_prior(
            stated=prior,
            sampled=prior.names,
            allowed_fraction=Estimate(self._fraction, self._fraction * self._fraction_error),
        )
        return NestedRun(
            log_l=dead.log_l,
            log_l_birth=dead.log_l_birth,
            samples=self._columns(dead.z),
            names=self._names,
            info=info,
            refinement=self._refinement,
        )
