"""What `--report` adds to a command."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.chains_speed import compare_command, write_triple
from benchmarks.common import command_cost, print_table


def write_chains(folder: Path, rows: int = 300_000, columns: int = 17) -> list[str]:
    """Two unit Gaussians, 5σ apart along a diagonal, and their product, in GetDist's files."""
    rng, far = np.random.default_rng(0), np.full(columns, 5 * (2 / columns) ** 0.5)
    for name, means in {"a": [0 * far], "b": [far], "ab": [0 * far, far]}.items():
        theta = rng.normal(np.mean(means, axis=0), len(means) ** -0.5, (rows, columns))
        minus_log_l = sum(((theta - mean) ** 2).sum(axis=1) / 2 for mean in means)
        np.savetxt(folder / f"{name}_1.txt", np.column_stack([np.ones(rows), minus_log_l, theta]), "%.7E")
        (folder / f"{name}.paramnames").write_text("".join(f"p{i} p_{{{i}}}\n" for i in range(columns)))
    return [str(folder / name) for name in ("a", "b", "ab")]


def commands(folder: Path) -> dict[str, list[object]]:
    hubble = [Path(sys.executable).with_name("cosmotension"), "run", "hubble", "--out", folder / "runs"]
    command_cost(*hubble, "--report", folder / "first.html")  # makes the runs, and Matplotlib's font cache
    found = {"`run hubble`, from stored runs": hubble}
    if shared := os.environ.get("COSMOTENSION_TEST_DATA"):
        real = Path(shared) / "data/chains/getdist/planck18_desy1"
        roots = (str(real / name) for name in ("Planck18TTTEEE", "DES", "Planck18TTTEEE_DES"))
        found["`compare`, real Planck × DES chains"] = compare_command(*roots)
    found["`compare`, 50,000 points in 30, 60 and 90 columns"] = compare_command(
        *write_triple(folder, 50_000)
    )
    found["`compare`, three chains of 300,000 × 17"] = compare_command(*write_chains(folder))
    return found


def main() -> None:
    print("Each whole command without and with `--report`, in CPU seconds on one thread.")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "report.html"
        for name, command in commands(Path(folder)).items():
            plain, full = command_cost(*command).cpu, command_cost(*command, "--report", page).cpu
            rows.append([name, plain, full, full - plain, page.stat().st_size / 1e6])
    print_table(["Command", "Without (s)", "With (s)", "Added (s)", "Page (MB)"], rows)


if __name__ == "__main__":
    main()
