"""The cost of the paper's whole study, from the command line."""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import command_cost, print_table


def main():
    with tempfile.TemporaryDirectory() as folder:
        command = Path(sys.executable).with_name("cosmotension")
        cost = command_cost(command, "run", "handley-lemos-2019", "--out", folder, "--workers", 2)
    print("`cosmotension run handley-lemos-2019`: all 21 runs and nine calibrations, on two workers.")
    print_table(["Wall time (s)", "CPU time (s)", "Largest process (MB)"], [cost])


if __name__ == "__main__":
    main()
