"""The runs must share a prior: where the ones that they state differ, bring them to a common one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from cosmotension.core.distributions import Distribution, restricted, same_distribution, spell, support
from cosmotension.core.errors import InputError
from cosmotension.core.notes import Note
from cosmotension.core.parameters import UnknownParameter
from cosmotension.core.prior import Cut, Prior
from cosmotension.runs.prior_change import PriorChange, all_cuts
from cosmotension.runs.reweighting import reweighted
from cosmotension.runs.run import Run
from cosmotension.tension.tuning import CLEARLY, MIN_POSTERIOR_KEPT, UNEQUAL_SHARES
from cosmotension.tension.verdict import listed

_WITHHELD = "log R and log I are withheld"


@dataclass(frozen=True)
class CommonPrior:
    """The runs under one prior.

    Attributes:
        runs: The runs, reweighted where that was needed.
        notes: What differed, and what was done about it.
        withheld: Whether their evidences still cannot be compared.
        difference: How the priors differed.
        is_conflict: Whether that changes a posterior beyond what reweighting can undo.
    """

    runs: tuple[Run, ...]
    notes: tuple[Note, ...] = ()
    withheld: bool = False
    difference: str = ""
    is_conflict: bool = False


def is_derived(run: Run, name: str) -> bool:
    """Whether a run is known to have a parameter without sampling it."""
    return name in run and name not in run.free_names


def to_common_prior(runs: Sequence[Run], labels: Sequence[str], rng: np.random.Generator) -> CommonPrior:
    """The common prior has the last run's shape, between the limits that every run allows."""
    common: dict[str, Distribution] = {}
    differences = []
    for name in dict.fromkeys(name for run in runs for name in run.prior.distributions):
        stating = {
            label: run for label, run in zip(labels, runs, strict=True) if name in run.prior.distributions
        }
        own = {label: run.prior.distributions[name] for label, run in stating.items()}
        for label in (label for run, label in zip(runs, labels, strict=True) if is_derived(run, name)):
            return _unshared(runs, f"{name} is sampled in {next(iter(own))} but derived in {label}")
        reference = list(own.values())[-1]
        renamed = bool(runs[-1].names) and name not in runs[-1]  # each dataset's own, then
        if renamed or all(same_distribution(each, reference) for each in own.values()):
            continue
        spelt = ", ".join(f"{spell(each)} in {label}" for label, each in own.items())
        differences.append(f"the prior on {name} is {spelt}")
        lows, highs = zip(*map(support, own.values()), strict=True)
        if max(lows) >= min(highs):
            return _unshared(runs, differences[-1], is_conflict=True)
        if any(name in run and name not in run.prior.distributions for run in runs):
            return _unshared(runs, differences[-1])
        shapes = [own[label] for label, run in stating.items() if not run.prior.limits_only]
        common[name] = restricted((shapes or [reference])[-1], max(lows), min(highs))
    if cuts := _lacking_cuts(runs):
        differences.append(f"a cut on shared parameters is missing from {listed([labels[i] for i in cuts])}")
    if common or cuts:
        return _brought_to(common, cuts, runs, labels, "; ".join(differences), rng)
    difference = _different_cuts(runs, labels)
    return _unshared(runs, difference) if difference else CommonPrior(tuple(runs))


def _brought_to(
    common: dict[str, Distribution],
    cuts: dict[int, Cut],
    runs: Sequence[Run],
    labels: Sequence[str],
    difference: str,
    rng: np.random.Generator,
) -> CommonPrior:
    brought, overlaps, shifts, losses = list(runs), [], [], []
    for i, (run, label) in enumerate(zip(runs, labels, strict=True)):
        own = run.prior.distributions
        new = {name: common[name] for name in own if name in common}
        new = {name: each for name, each in new.items() if not same_distribution(own[name], each)}
        if not new and i not in cuts:
            continue
        if not new.keys() <= set(run.names):
            return _unshared(runs, difference)
        if run.prior.limits_only:  # which do not say what shape the prior had, so only they can change
            change = PriorChange(
                bounds={name: support(each) for name, each in new.items()}, where=cuts.get(i)
            )
        else:
            change = PriorChange(distributions=new, where=cuts.get(i))
        try:
            brought[i] = reweighted(run, change, rng)
        except InputError:
            cause = f"{difference}, and too few samples of {label} lie in the common prior"
            return _unshared(runs, cause, is_conflict=True)
        overlaps.append((brought[i].info.settings["overlap"], label))
        before, after = run.stats().log_z, brought[i].info.logged_log_z
        if before and after:
            shifts.append(f"{after.value - before.value:+z.2f} for {label}")
        elif before:
            losses.append(f", but {label} cannot say how much of its cut prior is common")

    least, worst = min(overlaps, default=(1.0, ""))
    if least < MIN_POSTERIOR_KEPT:
        losses.append(f", which alters {1 - least:.0%} of the posterior of {worst}")
    target = [f"{name} {spell(each)}" for name, each in common.items()] + ["with the cut"] * bool(cuts)
    text = f"{difference}. The runs were brought to the common prior ({', '.join(target)})"
    if losses:
        note = Note("evidence-withheld", f"{text}{losses[-1]}, so {_WITHHELD}.")
    else:
        note = Note("common-prior", text + (f", which moves log Z by {listed(shifts)}." if shifts else "."))
    return CommonPrior(tuple(brought), (note,), bool(losses), difference)


def _unshared(runs: Sequence[Run], difference: str, *, is_conflict: bool = False) -> CommonPrior:
    text = (
        f"the runs do not share a prior: {difference}. {_WITHHELD}, and log S holds only if "
        "the difference leaves the posteriors alone. Make the runs under one prior."
    )
    return CommonPrior(tuple(runs), (Note("priors-differ", text),), True, difference, is_conflict)


def _lacking_cuts(runs: Sequence[Run]) -> dict[int, Cut]:
    """By each run's place, the code of the other runs' cuts that rule out some of its points."""
    priors = [run.prior.stated or Prior({}) for run in runs]
    lacking: dict[int, list[Prior]] = {}
    for (i, own), (j, other) in permutations(enumerate(priors), 2):
        theirs = runs[j].prior
        if theirs.cuts is not None and not any(set(cut.reads) <= set(runs[i].names) for cut in theirs.cuts):
            continue
        if None not in (theirs.cuts, runs[i].prior.cuts) and not theirs.difference(runs[i].prior):
            continue
        for cut in (replace(other, where=cut) for cut in other.cuts if cut not in own.cuts):
            with suppress(UnknownParameter):  # the cut is on parameters that this run does not have
                if not all_cuts([cut])(runs[i].columns()).all():
                    lacking.setdefault(i, []).append(cut)
    return {i: all_cuts(others) for i, others in lacking.items()}


def _different_cuts(runs: Sequence[Run], labels: Sequence[str]) -> str | None:
    """How cuts whose code is gone differ: by their records, or else by the share of the prior they left."""
    for (more, first), (less, second) in permutations(zip(runs, labels, strict=True), 2):
        if more.prior.cuts is not None and less.prior.cuts is not None:
            for cut in more.prior.cuts_missing_from(less.prior):
                return f"{first} has a cut on {listed(cut.reads or ['the prior'])} that {second} lacks"
            continue
        a, b = more.prior.allowed_fraction, less.prior.allowed_fraction
        is_nuisance = not set(more.free_names) <= set(less.free_names)
        if (
            a
            and b
            and not is_nuisance
            and a < (1 - UNEQUAL_SHARES) * b.value
            and a.errors_from(b) > CLEARLY + 1
        ):
            return f"{first} kept {a.value:.1%} of its prior and {second} kept {b.value:.1%}"
    return None
