"""Are the sampler's error bars true? Takes about 15 minutes, and resumes if interrupted."""

import hashlib
import json
import tempfile
from pathlib import Path

import numpy as np

import cosmotension as ct
import cosmotension.sampling
from benchmarks import problems
from benchmarks.common import print_table
from benchmarks.problems import PROBLEMS

SEEDS = 40
NLIVE = {"Four modes 6": 1000, "Gaussian 6": 1000}  # the rest get 250, which is quicker and a harder test


def pulls(run, truth):
    """(estimate − truth) / quoted error, for log Z, D and d."""
    stats = run.stats()
    log_z, mean_log_l, d = truth
    pairs = (stats.log_z, log_z), (stats.d_kl, mean_log_l - log_z), (stats.d, d)
    return [(estimate.value - true) / estimate.error for estimate, true in pairs]


def measure(name, seed):
    problem = PROBLEMS[name]()
    # Seeds differ between problems, whose errors would otherwise be correlated.
    own_seed = 1000 * list(PROBLEMS).index(name) + seed
    run = ct.sample(problem.log_l, problem.prior, nlive=NLIVE.get(name, 250), seed=own_seed, progress=False)
    return {
        "name": name,
        "seed": seed,
        "refined": pulls(run, problem.truth),
        "nested": pulls(run.nested_stage, problem.truth),
        "error": run.stats().log_z.error,
        "calls": run.info.settings["calls"],
        "warned": bool(run.info.warnings),
    }


def results():
    """Those of an earlier start are kept, if the code is the same."""
    sources = [*sorted(Path(cosmotension.sampling.__file__).parent.glob("*.py")), Path(problems.__file__)]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    store = Path(tempfile.gettempdir()) / f"cosmotension-calibration-{digest}.jsonl"
    found = [json.loads(line) for line in store.read_text().splitlines()] if store.exists() else []
    done = {(each["name"], each["seed"]) for each in found}
    for key in [(name, seed) for seed in range(SEEDS) for name in PROBLEMS if (name, seed) not in done]:
        found.append(measure(*key))
        with store.open("a") as file:
            print(json.dumps(found[-1]), file=file)
    return found


def row(name, runs):
    refined, nested = (np.array([run[stage] for run in runs]) for stage in ("refined", "nested"))
    return [
        name,
        *(f"{x:.2f}" for x in np.sqrt(np.mean(refined**2, axis=0))),
        f"{abs(refined).max():.1f}",
        " / ".join(f"{x:.1f}" for x in np.sqrt(np.mean(nested**2, axis=0))),
        f"{np.median([run['error'] for run in runs]):.4f}",
        float(np.median([run["calls"] for run in runs])),
        sum(run["warned"] for run in runs),
    ]


def main():
    found = results()
    print(
        f"The rms of (estimate − truth) / quoted error over {SEEDS} seeds, and the largest of the three in "
        "any seed. True errors give 1.00 ± 0.11. Each name ends in its dimension. Runs have 250 live "
        f"points, or 1000 for {' and '.join(NLIVE)}. Errors and calls are medians."
    )
    header = "Problem", "log Z", "D", "d", "Largest", "Nested stage alone", "σ(log Z)", "Calls", "Warned"
    print_table(header, [row(name, [run for run in found if run["name"] == name]) for name in PROBLEMS])


if __name__ == "__main__":
    main()
