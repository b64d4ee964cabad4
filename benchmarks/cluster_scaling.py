"""Time and memory of the cluster command, up to a million galaxies. It takes several minutes."""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import command_cost, print_table
from cosmotension.lensing import Cluster, mock_catalogue


def main():
    print("The whole command with all its checks, on FITS mocks with Beta shapes and Gaussian photo-z.")
    rows = []
    for galaxies in (10**4, 10**5, 10**6):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "mock.fits"
            mock_catalogue(Cluster(150.0, 2.0, 0.3), 14.8, 4, galaxies=galaxies).write(path)
            where = "--ra", 150, "--dec", 2, "--redshift", 0.3
            cost = command_cost(sys.executable, "-m", "cosmotension", "cluster", path, *where)
        rows.append([f"{galaxies:,}", cost.cpu, 1000 * cost.cpu / galaxies, cost.megabytes])
    print_table(["Galaxies", "CPU, s", "CPU a galaxy, ms", "Peak memory, MB"], rows)


if __name__ == "__main__":
    main()
