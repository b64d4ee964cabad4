import pickle
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest

import cosmotension as ct
from tests.sampling.conftest import cube, fingerprint, peak

MPI_SCRIPT = """
import pickle, sys
from mpi4py.futures import MPICommExecutor
from tests.sampling.test_workers import fingerprint, run
with MPICommExecutor() as pool:
    if pool:
        with open(sys.argv[1], "wb") as file:
            pickle.dump(fingerprint(run(pool)), file)
"""


def run(executor, likelihood=lambda x: peak(x)):
    return ct.sample(likelihood, cube(2, where=lambda p: p["x0"] < 0.9), nlive=100, executor=executor)


class CountingPool(ProcessPoolExecutor):
    """Counts the tasks that carry the likelihood."""

    copies = 0

    def submit(self, function, *arguments):
        self.copies += any(isinstance(argument, bytes) for argument in arguments)
        return super().submit(function, *arguments)


@pytest.mark.parametrize("workers", [1, 2])
def test_processes_give_the_same_run_and_get_the_likelihood_about_once(workers):
    with CountingPool(workers, get_context("spawn")) as pool:
        assert fingerprint(run(pool)) == fingerprint(run(None))
        # An executor picks the worker, so a copy meant for the second can go to the first.
        assert pool.copies == 1 if workers == 1 else pool.copies < 20
        with pytest.raises(ct.InputError, match="returned nan at x0="):
            run(pool, lambda x: x[:, 0] * np.nan)
        lock = threading.Lock()
        with pytest.raises(ct.InputError, match="cannot be sent"):
            run(pool, lambda x: lock and peak(x))


def test_threads_need_no_pickling():
    lock = threading.Lock()
    with ThreadPoolExecutor(2) as pool:
        assert fingerprint(run(pool, lambda x: lock and peak(x))) == fingerprint(run(None))


def test_mpi_gives_the_same_run(tmp_path):
    pytest.importorskip("mpi4py")
    mpiexec = shutil.which("mpiexec", path=Path(sys.executable).parent) or shutil.which("mpiexec")
    if not mpiexec:
        pytest.skip("no mpiexec")
    command = [mpiexec, "-n", "3", sys.executable, "-c", MPI_SCRIPT, tmp_path / "result"]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True, timeout=300)
    assert pickle.loads((tmp_path / "result").read_bytes()) == fingerprint(run(None))
