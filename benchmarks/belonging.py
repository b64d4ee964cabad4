"""How often `compare` refuses a sound joint run, and how often it catches one that does not belong."""

import os
from pathlib import Path

import numpy as np

import cosmotension as ct
from benchmarks.common import print_table
from benchmarks.estimates import REAL
from cosmotension.runs.info import RunInfo
from tests.tension.triples import shifted, sound_triple

TRIPLES = 300


def outcome(runs, **options):
    """The comparison, or None if it is refused."""
    try:
        return ct.compare(*runs[:-1], joint=runs[-1], calibrate=False, draws=50, **options)
    except ct.InputError:
        return None


def simulated():
    refused, caught, sigmas = [], [], []
    for seed in range(TRIPLES):
        runs = sound_triple(seed)
        result = outcome(runs)
        refused.append(result is None)
        sigmas.append((result or outcome(runs, trust_joint=True)).sigma.value)
        if sigmas[-1] < 3:
            runs[seed % 3] = shifted(runs[seed % 3], 3 * (-1) ** seed)
            caught.append(outcome(runs) is None)
    yield f"Sound, of which {np.sum(np.array(sigmas) > 3)} are over 3σ apart", len(refused), sum(refused)
    yield "Under 3σ, with ±3 added to one log L", len(caught), sum(caught)


def bare(run, added=None, extra=False):
    """A run's posterior with no list of its likelihoods, and perhaps a further likelihood or parameter."""
    log_l = added(run) if added else np.zeros(len(run))
    weights = run.weights * np.exp(log_l - log_l.max())
    columns, sampled = {name: run[name] for name in run.names}, run.prior.sampled
    if extra:
        columns["extra"], sampled = np.random.default_rng(0).random(len(run)), (*sampled, "extra")
    info = RunInfo().with_prior(sampled=sampled)
    points = {"chain": run.chain, "independent": run.chain is None}
    return ct.WeightedRun(log_l=run.log_l + log_l, weights=weights, samples=columns, info=info, **points)


def slips(a, b, ab):
    name = next(name for name in ab.names if name in a and name in b)
    posterior = ab.parameters[name]

    def third(run):
        """A dataset of ten points, which measures one shared parameter half as well as the joint run does."""
        return -5 - ((run[name] - posterior.mean - posterior.sd) / (2 * posterior.sd)) ** 2 / 2

    return {
        "+3 in log L": [a, b, shifted(ab, 3)],
        "−3 in log L": [a, b, shifted(ab, -3)],
        "an extra likelihood": [bare(a), bare(b), bare(ab, third)],
        "a dataset left out": [bare(a, third), bare(b), bare(ab)],
        "data on both sides": [bare(a, third), bare(b, third), bare(ab, third)],
        "another pair": [bare(a), bare(b), bare(a, third)],
        "another model": [bare(a), bare(b), bare(ab, extra=True)],
        "swapped": [a, ab, b],
        "forgotten": [a, b, ab, None],
    }


def real(chains):
    for name, (folder, *roots, params) in REAL.items():
        runs = [ct.read(chains / folder / root) for root in roots]
        tried = slips(*runs)
        missed = [slip for slip, each in tried.items() if outcome(each, params=params.split())]
        passes = "yes" if outcome(runs) else "no"
        yield name, passes, f"{len(tried) - len(missed)} of {len(tried)}", ", ".join(missed) or "none"


if __name__ == "__main__":
    print("Simulated triples of 2,000 samples: curved, in 1 to 6 shared parameters, with up to 8 nuisance")
    print("parameters for each dataset, and half of them cut by the prior.")
    print_table(["Triples", "Tried", "Refused"], simulated())
    if data := os.environ.get("COSMOTENSION_TEST_DATA"):
        print("Public chains, with each slip made in turn. No record names the added likelihoods.")
        print_table(
            ["Chains", "Passes as it is", "Slips refused", "Missed"], real(Path(data) / "data" / "chains")
        )
