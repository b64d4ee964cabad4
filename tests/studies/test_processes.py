"""A study gives the same numbers however it is spread out or interrupted."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.command import COMMAND, command

QUICK = "--no-refine", "--nlive", "20"
COSTLY = {"SECONDS_A_POINT": "0.0012"}


def start(study, *options, prefix=(), environment=None, **more):
    arguments = [*prefix, *COMMAND, "run", study, "--json", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        arguments, env=os.environ | (environment or {}), start_new_session=True, **pipes, **more
    )


def finish(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return json.loads(out)["comparisons"]


def alone(study, *options):
    return command("run", study, "--json", "--workers", 1, "--out", "alone", *options).json["comparisons"]


@pytest.mark.parametrize("costly", [False, True])
@pytest.mark.parametrize("mpi", [False, True])
def test_workers_and_mpi_change_nothing(study, mpi, costly):
    options = QUICK if costly else ()
    prefix = ()
    if mpi:
        pytest.importorskip("mpi4py")
        prefix = shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec", "-n", "3"
    expected = alone(study, *options)
    spread = start(study, "--workers", "2", *options, prefix=prefix, environment=COSTLY if costly else {})
    assert finish(spread) == expected


def test_two_studies_share_one_out(study):
    expected = alone(study)
    both = [start(study, "--workers", "1") for _ in range(2)]
    assert [finish(each) for each in both] == [expected, expected]
    assert len(list(Path("cosmotension-runs").glob("*.h5"))) == 3


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_study_resumes(study, stop):
    expected = alone(study, *QUICK)
    # A shell starts background jobs with Ctrl-C ignored, which children inherit.
    process = start(
        study,
        "--workers",
        "2",
        *QUICK,
        environment=COSTLY,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not list(Path("cosmotension-runs").glob("*.h5")):
        assert process.poll() is None
        time.sleep(0.01)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    out, err = process.communicate(timeout=60)  # which also waits for the workers, as they hold the pipes
    assert process.returncode and not out and "Traceback" not in err
    assert command("run", study, "--json", "--workers", 1, *QUICK).json["comparisons"] == expected


def test_a_full_disk_is_a_message_and_leaves_no_partial_file(study):
    expected = alone(study)
    full = start(
        study, "--workers", "1", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
    )
    _, err = full.communicate(timeout=300)
    assert full.returncode == 2 and "cannot write" in err and "Traceback" not in err
    assert {path.suffix for path in Path("cosmotension-runs").iterdir()} <= {".lock"}
    assert command("run", study, "--json", "--workers", 1).json["comparisons"] == expected
