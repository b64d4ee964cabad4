"""The runs must share a prior: where the ones that they state differ, bring them to a common one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cosmotension.core.distributions import Distribution, describe, restricted, support
from cosmotension.core.errors import InputError
from cosmotension.core.prior import Cut
from cosmotension.runs.prior_change import PriorChange
from cosmotension.runs.reweighting import reweighted
from cosmotension.runs.run import Run
from cosmotension.tension.cuts import lacking_cuts, unshared_cut

MIN_POSTERIOR_KEPT = 0.99
_WITHHELD = "log R and log I are withheld"


@dataclass(frozen=True)
class CommonPrior:
    """The runs under one prior. `withheld` says that their evidences still cannot be compared."""

    runs: tuple[Run, ...]
    notes: tuple[str, ...] = ()
    withheld: bool = False


def stated_priors(run: Run) -> dict[str, Distribution]:
    """The run's priors on its sampled parameters."""
    stated = run.info.prior.distributions if run.info.prior else {}
    sampled = run.prior.sampled or run.names or stated
    return {name: each for name, each in stated.items() if name in sampled}


def is_derived(run: Run, name: str) -> bool:
    return bool(run.prior.sampled) and name in run.names and name not in (run.prior.sampled or ())


def to_common_prior(runs: Sequence[Run], labels: Sequence[str], rng: np.random.Generator) -> CommonPrior:
    """The common prior has the last run's shape, between the limits that every run allows."""
    stated = [stated_priors(run) for run in runs]
    common: dict[str, Distribution] = {}
    differences = []
    for name in dict.fromkeys(name for priors in stated for name in priors):
        own = {label: priors[name] for label, priors in zip(labels, stated, strict=True) if name in priors}
        if derived := [label for run, label in zip(runs, labels, strict=True) if is_derived(run, name)]:
            return _unshared(runs, f"{name} is sampled in {next(iter(own))} but derived in {derived[0]}")
        reference = list(own.values())[-1]
        renamed = bool(runs[-1].names) and name not in runs[-1].names  # each dataset's own, then
        if renamed or all(_same(each, reference) for each in own.values()):
            continue
        listed = ", ".join(f"{_spelt(each)} in {label}" for label, each in own.items())
        differences.append(f"the prior on {name} is {listed}")
        lows, highs = zip(*map(support, own.values()), strict=True)
        if max(lows) >= min(highs) or any(
            name in run.names and name not in stated_priors(run) for run in runs
        ):
            return _unshared(runs, differences[-1])
        shaped = [
            priors[name] for run, priors in zip(runs, stated, strict=True) if name in priors and _shaped(run)
        ]
        common[name] = restricted((shaped or [reference])[-1], max(lows), min(highs))
    if cuts := lacking_cuts(runs):
        differences.append(
            f"a cut on shared parameters is missing from {' and '.join(labels[i] for i in cuts)}"
        )
    if common or cuts:
        return _brought_to(common, cuts, runs, labels, "; ".join(differences), rng)
    return _unshared(runs, note) if (note := unshared_cut(runs, labels)) else CommonPrior((*runs,))


def _brought_to(
    common: dict[str, Distribution],
    cuts: dict[int, Cut],
    runs: Sequence[Run],
    labels: Sequence[str],
    difference: str,
    rng: np.random.Generator,
) -> CommonPrior:
    target = ", ".join(
        [f"{name} {_spelt(each)}" for name, each in common.items()] + ["with the cut"] * bool(cuts)
    )
    brought, kept, shifts = list(runs), [], []
    for i, (run, label) in enumerate(zip(runs, labels, strict=True)):
        own = stated_priors(run)
        new = {name: each for name, each in common.items() if name in own and not _same(own[name], each)}
        if not new and i not in cuts:
            continue
        if not new.keys() <= set(run.names):
            return _unshared(runs, difference)
        # Bare limits do not say what shape a prior had, so only they can change.
        limits = {name: support(each) for name, each in new.items()}
        change = PriorChange(distributions=new) if _shaped(run) else PriorChange(bounds=limits)
        try:
            brought[i] = moved = reweighted(run, replace(change, where=cuts.get(i)), rng)
        except InputError:
            return _unshared(runs, f"{difference}, and too few samples of {label} lie in the common prior")
        kept.append((moved.info.settings["overlap"], label))
        before, after = run.stats().log_z, moved.info.logged_log_z
        if before and not after:
            note = f"{difference}. {_WITHHELD}: {label} cannot say how much of its cut prior is common."
            return CommonPrior((*runs,), (note,), withheld=True)
        if before and after:
            shifts.append(f"{after.value - before.value:+z.2f} for {label}")

    note = f"{difference}. The runs were brought to the common prior ({target})"
    least, worst = min(kept, default=(1.0, ""))
    if least < MIN_POSTERIOR_KEPT:
        note += f", which alters {1 - least:.0%} of the posterior of {worst}, so {_WITHHELD}."
        return CommonPrior((*brought,), (note,), withheld=True)
    note += f", which moves log Z by {' and '.join(shifts)}." if shifts else "."
    return CommonPrior((*brought,), (note,))


def _unshared(runs: Sequence[Run], difference: str) -> CommonPrior:
    note = (
        f"the runs do not share a prior: {difference}. {_WITHHELD}, and log S holds only if "
        "the difference leaves the posteriors alone. Make the runs under one prior."
    )
    return CommonPrior((*runs,), (note,), withheld=True)


def _shaped(run: Run) -> bool:
    return not run.prior.limits_only


def _same(first: Distribution, second: Distribution) -> bool:
    """Equal, up to the digits that files keep."""
    if first == second or describe(first) == describe(second):
        return True
    u = np.array([1e-6, 0.01, 0.25, 0.5, 0.75, 0.99, 1 - 1e-6])
    a, b = first.ppf(u), second.ppf(u)
    return bool(np.abs(a - b).max() <= 1e-4 * (a[-2] - a[1]))


def _spelt(distribution: Distribution) -> str:
    ((kind, numbers),) = describe(distribution).items()
    shown = numbers if len(numbers) <= 4 else [numbers[0], numbers[-1]]
    return f"{kind.replace('_', ' ')} ({', '.join(f'{number:g}' for number in shown)})"
