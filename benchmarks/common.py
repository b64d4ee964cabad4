"""Timers and Markdown tables for the benchmarks."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

# A child's peak memory starts from its parent's at the fork, so a small go-between starts the command.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


class Journal:
    """Results by name, kept as they come in the file that the first argument names, if there is one."""

    def __init__(self) -> None:
        self._path = Path(sys.argv[1] if sys.argv[1:] else os.devnull)
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        self._done = dict(map(json.loads, lines))

    def __call__(self, name: str, compute: Callable[[], object]) -> object:
        if name not in self._done:
            self._done[name] = compute()
            with self._path.open("a") as file:
                print(json.dumps([name, self._done[name]]), file=file)
        return self._done[name]


def cpu_seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time of a few calls, which leaves compilation out."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def slowest_extension(dataset, points: dict) -> float:
    """A likelihood's CPU time per point, in the extension of ΛCDM where that is longest."""
    size = len(points["ombh2"])
    extensions = [{"w": -0.9, "wa": -0.3}, {"omk": -0.002}, {"mnu": 0.1}, {"nnu": 3.1}, {"Alens": 1.1}]
    return max(cpu_seconds(partial(dataset.log_likelihood, points | each), 5) for each in extensions) / size


def command_cost(*command: object, repeats: int = 1, **environment: str) -> Cost:
    """Wall time, CPU time and peak memory of a whole process: the quickest of `repeats` runs."""
    costs = []
    for _ in range(repeats):
        arguments = [sys.executable, "-c", _MEASURE, *map(str, command)]
        done = subprocess.run(arguments, env=os.environ | environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        costs.append(Cost(*map(float, done.stdout.split())))
    return min(costs)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, with floats at three significant digits."""
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(_cell(cell) for cell in row), "|")
    print(flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{float(f'{value:.3g}'):,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.3g}"
    return str(value)
