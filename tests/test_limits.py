"""Input far past each stated limit is refused by a process with little memory and time."""

import os
import subprocess
import sys

import pytest
from astropy.io import fits

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import cosmotension as ct
from cosmotension.lensing import Cluster, mock_catalogue, read_catalogue
def box(size): return ct.Prior({f"x{i}": ct.Uniform(0, 1) for i in range(size)})
try:
    eval(sys.argv[1])
except ct.InputError as error:
    print(error)
"""


@pytest.fixture(scope="module")
def huge_files(tmp_path_factory):
    """Sparse files of 8 GB, which take no room."""
    folder = tmp_path_factory.mktemp("huge")
    table = fits.BinTableHDU.from_columns([fits.Column(name, "D") for name in ("ra", "dec", "e1", "e2")])
    table.header["NAXIS2"] = 250_000_000
    headers = fits.PrimaryHDU().header.tostring() + table.header.tostring()
    starts = {
        "run_dead-birth.txt": "0.5 -2.5 -1e30\n",
        "study.toml": "",
        "shapes.txt": "",
        "shapes.fits": headers,
    }
    for name, start in starts.items():
        (folder / name).write_text(start)
        os.truncate(folder / name, len(start) + 2880 * 2_777_778)
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="the caps and sparse files are Linux's")
@pytest.mark.parametrize(
    ("call", "limit"),
    [
        ("ct.sample(sum, box(100_000))", "1 to 100"),
        ("ct.sample(sum, box(2), nlive=10**10)", "100,000"),
        ("ct.sample(sum, box(2), nprior=10**10)", "1,000,000"),
        ("ct.NestedRun(log_l=[1, 2], log_l_birth=[-1e30] * 2).stats(draws=10**10)", "1,000,000"),
        ("ct.read('run_dead-birth.txt')", "4,000,000"),
        ("ct.run_study('study.toml')", "1,000,000"),
        ("read_catalogue('shapes.txt')", "2,000,000,000"),
        ("read_catalogue('shapes.fits')", "20,000,000"),
        ("mock_catalogue(Cluster(0, 0, 0.3), 15, 4, galaxies=10**10)", "20,000,000"),
    ],
)
def test_the_refusal_names_the_limit(call, limit, huge_files):
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, call], cwd=huge_files, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert limit in done.stdout
