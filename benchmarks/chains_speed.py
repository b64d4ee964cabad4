"""Volume draws and the whole `compare` command on PolyChord runs, beside anesthetic."""

import compileall
import sys
import tempfile
from pathlib import Path

import anesthetic
import numpy as np

import cosmotension as ct
from benchmarks.common import command_cost, cpu_seconds, print_table
from tests.formats import writers

COLUMNS = (30, 60, 90)
ANESTHETIC = """
import sys
from anesthetic import read_chains
from anesthetic.tension import tension_stats
a, b, ab = (read_chains(root, columns=[0]).stats(1000) for root in sys.argv[1:])
print(tension_stats(ab, a, b).mean())
"""


def write_triple(folder: Path, points: int) -> list[str]:
    """Runs that sample six parameters, and whose other columns are derived. The last is the joint run."""
    roots = []
    for columns in COLUMNS:
        run = writers.Nested(points, seed=columns, power=2 if columns == COLUMNS[-1] else 1)
        (place := folder / str(columns)).mkdir()
        root, *_, named = writers.polychord(place, extra=columns - 4, run=run)
        names = writers.names(columns - 4)
        named.write_text("".join(f"{name}{'*' * (i >= 6)}\n" for i, name in enumerate(names)))
        roots.append(root)
    return roots


def compare_command(a: str, b: str, joint: str) -> list[object]:
    return [sys.executable, "-m", "cosmotension", "compare", a, b, "--joint", joint]


def main() -> None:
    for package in (ct, anesthetic):
        compileall.compile_dir(Path(package.__file__).parent, quiet=2)
    print(
        "Three perfect runs in PolyChord's files, with 30, 60 and 90 columns, six of them sampled. "
        "anesthetic reads with "
        "`columns=[0]`, and both programs make 1000 draws. Times are CPU seconds on one thread; the "
        "command's include starting Python."
    )
    with tempfile.TemporaryDirectory() as folder:
        roots = write_triple(Path(folder), 50_000)
        run, peer = ct.read(roots[0]), anesthetic.read_chains(roots[0], columns=[0])
        draws = cpu_seconds(lambda: run.draws(1000, np.random.default_rng(0)))
        # A new run each time, as a run keeps its diagnostics.
        checked = cpu_seconds(lambda: ct.NestedRun(log_l=run.log_l, log_l_birth=run.log_l_birth).stats())
        their_draws = cpu_seconds(lambda: peer.stats(1000), repeats=1)
        ours = command_cost(*compare_command(*roots), repeats=3)
        theirs = command_cost(sys.executable, "-c", ANESTHETIC, *roots)
    with tempfile.TemporaryDirectory() as folder:
        large = command_cost(*compare_command(*write_triple(Path(folder), 500_000)))
    rows = [
        ["1000 draws, 50,000 points (s)", draws, their_draws],
        ["the same, with building the run and our diagnostics (s)", checked, their_draws],
        ["`compare`, 50,000 points a run (s)", ours.cpu, theirs.cpu],
        ["its peak memory (MB)", ours.megabytes, theirs.megabytes],
    ]
    alone = [["`compare`, 500,000 points a run (s)", large.cpu], ["its peak memory (MB)", large.megabytes]]
    print_table(
        ["", "cosmotension", "anesthetic", "Ratio"],
        [*([*row, row[2] / row[1]] for row in rows), *([*row, "not run", ""] for row in alone)],
    )


if __name__ == "__main__":
    main()
