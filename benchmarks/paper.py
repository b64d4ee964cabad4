"""Tables 1 and 2 of Handley & Lemos (2019) beside ours, and the study `concordance-2025`.

Set COSMOTENSION_RUNS to a folder to keep the runs there, and to reuse them.
"""

import os

import cosmotension as ct
from benchmarks.common import print_table


def cell(estimate, published=None, scale=1):
    value, error = scale * estimate.value, scale * estimate.error
    digits = 2 if error > 0.01 else 3
    ours = f"{value:z.{digits}f} ± {error:.{digits}f}"
    return ours if published is None else f"{ours} ({scale * published[0]:.2f})"


def run(name, seed):
    folder = os.environ.get("COSMOTENSION_RUNS")
    return ct.run_study(
        name, seed=seed, out=folder and f"{folder}/seed{seed}", progress=False, calibrate=False
    )


def main():
    result, again = (run("handley-lemos-2019", seed) for seed in (0, 1))
    file = result.study.file

    print("Table 2, at seed 0, with the paper's values in brackets. p and the verdicts are Eq. 27's.")
    published = {tuple(table.between): table.published for table in file.compare}
    rows = []
    for each in result.comparisons:
        theirs = published[each.between][each.prior]
        cells = [cell(getattr(each, key), theirs[key]) for key in ("log_r", "log_i", "log_s", "d")]
        rows.append((each.between[0], each.prior, *cells, cell(each.p, theirs["p"], 100), each.verdict))
    print_table(["Planck against", "Prior", "log R", "log I", "log S", "d", "p (%)", "Verdict"], rows)

    print("Table 1: each run's dimensionality d.")
    runs = {(each.job.label, each.prior): each for each in result.runs}
    rows = [
        (label, *(cell(runs[label, prior].d, file.published[prior][label]["d"]) for prior in file.priors))
        for label in file.published["default"]
    ]
    print_table(["Data", *file.priors], rows)

    print("The nine comparisons at seed 1 less those at seed 0, in units of their combined error.")
    rows = []
    for name, key in {"log R": "log_r", "log S": "log_s", "d": "d"}.items():
        pairs = [
            (getattr(a, key), getattr(b, key))
            for a, b in zip(result.comparisons, again.comparisons, strict=True)
        ]
        pulls = [(b.value - a.value) / (a.error**2 + b.error**2) ** 0.5 for a, b in pairs]
        rms = (sum(pull**2 for pull in pulls) / len(pulls)) ** 0.5
        rows.append((name, f"{rms:.1f}", f"{max(map(abs, pulls)):.1f}"))
    print_table(["Statistic", "rms", "Largest"], rows)

    print("`concordance-2025`, at seed 0.")
    rows = [
        (" and ".join(each.between), *map(cell, (each.log_r, each.log_s, each.d, each.sigma)), each.verdict)
        for each in run("concordance-2025", 0).comparisons
    ]
    print_table(["Between", "log R", "log S", "d", "σ", "Verdict"], rows)


if __name__ == "__main__":
    main()
