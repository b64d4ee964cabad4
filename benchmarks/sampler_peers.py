"""CPU time × error² and calls × error² on log Z, beside blackjax, dynesty and nautilus. About 6 minutes."""

import os
import time
from typing import NamedTuple

import numpy as np

import cosmotension as ct
from benchmarks.common import print_table
from benchmarks.peer_samplers import Run, run_blackjax, run_dynesty, run_nautilus
from benchmarks.problems import PROBLEMS

PLAN = {  # seeds, blackjax's live points, and the CPU seconds that a peer's run may take
    "Gaussian 6": (40, 1000, 40),
    "Gaussian 26": (20, 500, 8),
    "Curved 26": (4, 500, 8),
}


class Score(NamedTuple):
    runs: int
    cpu: float
    calls: float
    quoted: float
    error: float

    @classmethod
    def of(cls, runs, truth):
        log_z, quoted, cpu, calls = np.array(runs, dtype=float).T
        error = np.sqrt(np.mean((log_z - truth) ** 2)) if len(runs) > 1 else quoted[0]
        return cls(len(runs), np.median(cpu), np.median(calls), np.median(quoted), error)

    @property
    def costs(self):
        return np.array([self.cpu, self.calls]) * self.error**2


def ours(problem, seeds):
    """The default, and its nested stage, which `refine=False` gives alone."""

    def timed(seed, refine):
        start = time.process_time()
        run = ct.sample(problem.log_l, problem.prior, seed=seed, refine=refine, progress=False)
        return run, time.process_time() - start

    default, nested = [], []
    runs = [timed(seed, True) for seed in range(seeds)]
    share = timed(seeds - 1, False)[1] / runs[-1][1]
    for run, cpu in runs:
        refined, plain, settings = run.stats().log_z, run.nested_stage.stats().log_z, run.info.settings
        default.append(Run(refined.value, refined.error, cpu, settings["calls"]))
        nested.append(Run(plain.value, plain.error, cpu * min(share, 1), settings["nested_calls"]))
    return {"cosmotension": default, "its nested stage": nested}


def main():
    if hasattr(os, "sched_setaffinity"):  # idle threads of JAX would count against blackjax
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    warm_up = PROBLEMS["Banana 2"]()
    ct.sample(warm_up.log_l, warm_up.prior, nlive=100, progress=False)
    rows, ratios = [], []
    for name, (seeds, nlive, seconds) in PLAN.items():
        problem = PROBLEMS[name]()
        runs = ours(problem, seeds) | {
            "blackjax": [run_blackjax(problem, seed, 4 * seconds, nlive) for seed in range(seeds)],
            "dynesty": [run_dynesty(problem, 0, seconds)],
            "nautilus": [run_nautilus(problem, 0, seconds)],
        }
        scores = {who: Score.of(each, problem.truth[0]) for who, each in runs.items() if None not in each}
        for who in runs:
            cells = [*scores[who], *scores[who].costs] if who in scores else [0, f"over {seconds}", *"–" * 5]
            rows.append([name, who, *cells])
        best = np.min([scores[who].costs for who in list(scores)[2:]], axis=0)
        like_with_like = scores["blackjax"].costs / scores["its nested stage"].costs
        ratios.append([name, *(best / scores["cosmotension"].costs), *like_with_like])
    print(
        "One core, compilation left out, a likelihood of under 1 µs a point. The error is the rms about the "
        "true log Z over the runs, so its square is itself uncertain by 22% for 40 runs; for a single run "
        "it is the quoted one. cosmotension has its defaults; blackjax has 1000 live points in 6 dimensions "
        "and 500 in 26, with two slices a dimension; dynesty has 500; nautilus has 2000 and no networks. "
        "A peer that had not finished in the time shown was stopped, and is left out of the ratios."
    )
    columns = "Runs", "CPU s", "Calls", "Quoted error", "Error", "CPU × error²", "Calls × error²"
    print_table(["Problem", "Sampler", *columns], rows)
    columns = "Best peer ÷ default: CPU", "Calls", "blackjax ÷ nested stage: CPU", "Calls"
    print_table(["Problem", *columns], ratios)


if __name__ == "__main__":
    main()
