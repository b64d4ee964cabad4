"""Every feature through the command and through Python, on a small and a large input."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import cosmotension as ct
from benchmarks.common import command_cost, print_table
from benchmarks.startup import COMMAND
from cosmotension.lensing import Cluster, mock_catalogue

TWICE = """
import sys, time
for _ in range(2):
    start = time.perf_counter()
    exec("import numpy as np, cosmotension as ct\\n" + sys.argv[1], {})
    print(time.perf_counter() - start, file=sys.stderr)
"""
LIKELIHOODS = """
import numpy as np
def squares(p, centre):
    return -0.5 * sum((np.sinh(p[name]) - centre) ** 2 for name in p) / 0.2**2
def a(p): return squares(p, 0.5)
def b(p): return squares(p, 0.8)
"""


class Case(NamedTuple):
    feature: str
    size: str
    command: list[object]
    python: str
    peer: str = ""


def chain_cases(folder: Path) -> Iterator[Case]:
    for rows, columns in (3_000, 4), (300_000, 17):
        rng = np.random.default_rng(rows)
        a, b, ab = roots = [str(folder / f"{name}{rows}") for name in ("a", "b", "ab")]
        for root, centre, width in zip(roots, (0, 2, 1), (1, 1, 0.5**0.5), strict=True):
            theta = centre + width * rng.standard_normal((rows, columns))
            log_l = sum(
                -0.5 * ((theta - peak) ** 2).sum(axis=1) for peak in {0: [0], 2: [2], 1: [0, 2]}[centre]
            )
            run = ct.WeightedRun(
                log_l=log_l, samples=theta, names=[f"x{chr(97 + i)}" for i in range(columns)]
            )
            box = ct.Prior(dict.fromkeys(run.names, ct.Uniform(-10, 10)))
            ct.write(run.with_prior(stated=box, sampled=box.names), root, format="getdist")
        size, pair = f"{rows:,} × {columns}", f"ct.read({a!r}), ct.read({b!r})"
        full = f"ct.compare({pair}, joint=ct.read({ab!r}))"
        load = "from anesthetic import read_chains\n[read_chains(root) for root in {!r}]".format
        page = str(folder / "page.html")
        yield Case("`stats`", size, ["stats", a], f"ct.read({a!r}).stats()", load([a]))
        yield Case("`compare`", size, ["compare", a, b, "--joint", ab, "--no-locate"], full, load(roots))
        yield Case("`compare`, no joint run", size, ["compare", a, b], f"ct.compare({pair})", load([a, b]))
        yield Case("`compare`, a number", size, ["compare", a, "xa=1+-1"], f"ct.compare({a!r}, 'xa=1+-1')")
        yield Case("`--evidence`", size, ["stats", a, "--evidence"], f"ct.evidence(ct.read({a!r}))")
        yield Case("`--locate`", size, ["compare", a, b, "--joint", ab, "--locate"], f"{full}.location")
        report = f"from cosmotension.report import write_report\nwrite_report({full}, {page!r})"
        yield Case("`--report`", size, ["compare", a, b, "--joint", ab, "--report", page], report)


def study_cases(folder: Path) -> Iterator[Case]:
    (folder / "mine.py").write_text(LIKELIHOODS)
    for dimensions in 2, 13:
        study = folder / f"study{dimensions}.toml"
        priors = "".join(f"x{i} = [-3, 3]\n" for i in range(dimensions))
        data = '[data]\nA = "mine.py:a"\nB = "mine.py:b"\n[[compare]]\nbetween = ["A", "B"]'
        study.write_text(f"[priors.box]\n{priors}{data}")
        command = ["run", study, "--out", folder / "runs"]
        yield Case(
            "`run`, own likelihoods", f"{dimensions} parameters", command, f"ct.run_study({str(study)!r})"
        )
        if dimensions == 13:
            quick = folder / "quick.toml"
            quick.write_text(f'{study.read_text()}\n[sampler]\nmethod = "importance"')
            command = ["run", quick, "--out", folder / "runs"]
            yield Case("`run`, importance", "13 parameters", command, f"ct.run_study({str(quick)!r})")
    sides = ["desi_dr2+bbn", "shoes_2022"]
    yield Case("`compare`, built-in data", "stored runs", ["compare", *sides], f"ct.compare(*{sides})")


def lensing_cases(folder: Path) -> Iterator[Case]:
    for galaxies in 700, 30_000:
        file = str(folder / f"shapes{galaxies}.fits")
        mock_catalogue(Cluster(31.0, -47.0, 0.42), 15.1, 3.3, galaxies=galaxies, seed=galaxies).write(file)
        command = ["cluster", file, "--ra", 31, "--dec", -47, "--redshift", 0.42]
        python = "from cosmotension.lensing import Cluster, read_catalogue\n"
        python += f"ct.fit_cluster(read_catalogue({file!r}), Cluster(31, -47, 0.42))"
        yield Case("`cluster`", f"{galaxies:,} galaxies", command, python)
    for galaxies in 10, 1_000_000:
        python = "from cosmotension.lensing import BetaPopulation, log_marginal\n"
        python += (
            f"log_marginal(np.linspace(-0.9, 0.8j, {galaxies}), 0.11 - 0.04j, 0.17, BetaPopulation(1.7, 2.2))"
        )
        yield Case("`log_marginal`", f"{galaxies:,} galaxies", [], python)


def python_seconds(code: str) -> list[float]:
    done = subprocess.run([sys.executable, "-c", TWICE, code], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return [float(line) for line in done.stderr.splitlines() if line[:1].isdigit()]


def main() -> None:
    print(
        "Wall seconds on two cores, with kernels compiled. Python's first call includes the imports. "
        "Chains are GetDist files (rows × parameters), for which no peer computes these statistics: the last "
        "column is a process in which anesthetic only loads them."
    )
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case in [*chain_cases(folder), *study_cases(folder), *lensing_cases(folder)]:
            if case.feature not in [row[0] for row in rows]:
                python_seconds(case.python)  # compiles
            first, later = python_seconds(case.python)
            command = command_cost(COMMAND, *case.command).wall if case.command else ""
            peer = command_cost(sys.executable, "-c", case.peer).wall if case.peer else ""
            rows.append([case.feature, case.size, command, first, later, peer])
    features = [row[0] for row in rows]
    rows.sort(key=lambda row: features.index(row[0]))
    print_table(["Feature", "Input", "Command", "Python, first call", "Later calls", "anesthetic"], rows)


if __name__ == "__main__":
    main()
