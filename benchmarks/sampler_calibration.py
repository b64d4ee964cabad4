"""Are the sampler's error bars true? Takes about 15 minutes, and resumes if interrupted."""

import argparse
import hashlib
import json
import logging
import tempfile
from pathlib import Path

import numpy as np

import cosmotension as ct
import cosmotension.sampling
from benchmarks import hard_problems, problems
from benchmarks.common import print_table
from benchmarks.hard_problems import HARD_PROBLEMS
from benchmarks.problems import PROBLEMS

ALL = PROBLEMS | HARD_PROBLEMS
NLIVE = dict.fromkeys(["Four modes 6", "Gaussian 6", *HARD_PROBLEMS], 1000)  # 250 is quicker, and harder


def pulls(run, truth):
    """(estimate − truth) / quoted error, for log Z, D and d."""
    stats = run.stats()
    log_z, mean_log_l, d = truth
    pairs = (stats.log_z, log_z), (stats.d_kl, mean_log_l - log_z), (stats.d, d)
    return [(estimate.value - true) / estimate.error for estimate, true in pairs]


def measure(name, seed, method):
    problem = ALL[name]()
    # Seeds differ between problems, whose errors would otherwise be correlated.
    options = {"seed": 1000 * list(ALL).index(name) + seed, "nlive": NLIVE.get(name, 250), "method": method}
    run = ct.sample(problem.log_l, problem.prior, progress=False, **options)
    return {
        "name": name,
        "seed": seed,
        "refined": pulls(run, problem.truth),
        "nested": pulls(getattr(run, "nested_stage", run), problem.truth),
        "error": run.stats().log_z.error,
        "calls": run.info.settings["calls"],
        "warned": any(note.code != "fell-back" for note in run.info.warnings),
        "fell_back": run.info.settings["method"] != method,
    }


def results(names, seeds, method):
    """Those of an earlier start are kept, if the code is the same."""
    sources = sorted(Path(cosmotension.sampling.__file__).parent.rglob("*.py"))
    sources += [Path(problems.__file__), Path(hard_problems.__file__)]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    store = Path(tempfile.gettempdir()) / f"cosmotension-calibration-{method}-{digest}.jsonl"
    found = [json.loads(line) for line in store.read_text().splitlines()] if store.exists() else []
    done = {(each["name"], each["seed"]) for each in found}
    for key in [(name, seed) for seed in range(seeds) for name in names if (name, seed) not in done]:
        found.append(measure(*key, method))
        with store.open("a") as file:
            print(json.dumps(found[-1]), file=file)
    return [each for each in found if each["seed"] < seeds]


def row(name, runs, method):
    refined, nested = (np.array([run[stage] for run in runs]) for stage in ("refined", "nested"))
    alone = " / ".join(f"{x:.1f}" for x in np.sqrt(np.mean(nested**2, axis=0)))
    return [
        name,
        *(f"{x:.2f}" for x in np.sqrt(np.mean(refined**2, axis=0))),
        f"{abs(refined).max():.1f}",
        alone if method == "nested" else sum(run["fell_back"] for run in runs),
        f"{np.median([run['error'] for run in runs]):.4f}",
        float(np.median([run["calls"] for run in runs])),
        sum(run["warned"] for run in runs),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(PROBLEMS), help=f"any of: {', '.join(ALL)}")
    parser.add_argument("--method", default="nested", choices=["nested", "importance"])
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--hard", action="store_const", const=list(HARD_PROBLEMS), help="the hard problems")
    options = parser.parse_args()
    names, seeds, method = options.hard or options.names, options.seeds, options.method
    logging.disable(logging.WARNING)
    found = results(names, seeds, method)
    print(
        f"The rms of (estimate − truth) / quoted error over {seeds} seeds, and the largest of the three in "
        f"any seed. True errors give 1.00 ± {(2 * seeds) ** -0.5:.2f}. Each name ends in its dimension. Runs "
        "have 250 live points, or 1000 for Four modes 6 and Gaussian 6. Errors and calls are medians."
    )
    sixth = "Nested stage alone" if method == "nested" else "Fell back"
    header = "Problem", "log Z", "D", "d", "Largest", sixth, "σ(log Z)", "Calls", "Warned"
    print_table(header, [row(name, [run for run in found if run["name"] == name], method) for name in names])


if __name__ == "__main__":
    main()
