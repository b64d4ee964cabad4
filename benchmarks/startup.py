"""The cost of starting: importing, `--help`, and `run hubble` with and without compilation."""

import compileall
import sys
import tempfile
from pathlib import Path

import cosmotension
from benchmarks.common import command_cost, print_table

COMMAND = Path(sys.executable).with_name("cosmotension")


def main() -> None:
    compileall.compile_dir(Path(cosmotension.__file__).parent, quiet=2)
    print("Wall time of each whole process, Python's own start included.")
    short = {
        "`import numpy`": [sys.executable, "-c", "import numpy"],
        "`import cosmotension`": [sys.executable, "-c", "import cosmotension"],
        "`cosmotension --help`": [COMMAND, "--help"],
    }
    seconds = {name: command_cost(*command, repeats=7).wall for name, command in short.items()}
    rows = [[name, each, each / seconds["`import numpy`"]] for name, each in seconds.items()]
    with tempfile.TemporaryDirectory() as folder:
        for name in "first after an install", "compiled", "from stored runs":
            out = Path(folder) / ("first" if name.startswith("first") else "later")
            cost = command_cost(COMMAND, "run", "hubble", "--out", out, NUMBA_CACHE_DIR=f"{folder}/numba")
            rows.append([f"`run hubble`, {name}", cost.wall, ""])
    print_table(["", "Seconds", "÷ `import numpy`"], rows)


if __name__ == "__main__":
    main()
