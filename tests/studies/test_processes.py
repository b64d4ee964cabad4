"""A study gives the same numbers however it is spread out or interrupted."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.command import COMMAND, command
from tests.studies.conftest import edit

# What the likelihoods of the `study` fixture do on each call.
COSTLY = "time.sleep(0.0012 * len(value))\n"
LOUD = "print('from Python'); os.write(1, b'from C in %d.' % os.getpid())\n"
STALLS_IN_THE_SECOND_RUN = """
out = pathlib.Path("cosmotension-runs")
if any(out.glob("*.h5")) and any(each.stat().st_size > 1000 for each in out.glob("*.checkpoint")):
    pathlib.Path("stalled").touch()
    time.sleep(600)
"""


def shorten(study):
    """Each batch of a costly likelihood makes a round trip to the workers, so its runs are kept short."""
    edit(study, "nlive = 100", "nlive = 20\nrefine = false")


def mpiexec():
    pytest.importorskip("mpi4py")
    return shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec", "-n", "3"


def start(study, *options, prefix=(), on_each_call="", **more):
    arguments = [*prefix, *COMMAND, "run", study, "--json", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        arguments, env=os.environ | {"ON_EACH_CALL": on_each_call}, start_new_session=True, **pipes, **more
    )


def finish(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return json.loads(out)["comparisons"]


def alone(study, out="alone"):
    return command("run", study, "--json", "--workers", 1, "--out", out).json["comparisons"]


@pytest.mark.parametrize("costly", [False, True])
@pytest.mark.parametrize("mpi", [False, True])
def test_workers_and_mpi_change_nothing(study, mpi, costly):
    if costly:
        shorten(study)
    actions = LOUD + (COSTLY if costly else "")
    spread = start(study, "--workers", "2", prefix=mpiexec() if mpi else (), on_each_call=actions)
    out, err = spread.communicate(timeout=300)
    assert spread.returncode == 0, err
    assert json.loads(out)["comparisons"] == alone(study)
    assert len(set(re.findall(r"from C in (\d+)\.", err))) > 1, "no worker took part"


def test_a_failure_under_mpi_ends_the_job_with_one_message(study):
    """The trial passes, one rank's run then stalls, and the other's raises."""
    actions = "if len(value) > 50:\n try: os.mkdir('first')\n except OSError: 1 / 0\n time.sleep(600)"
    process = start(study, prefix=mpiexec(), on_each_call=actions)
    _, err = process.communicate(timeout=120)
    assert process.returncode == 2 and err.count("ZeroDivisionError") == 1 and "Traceback" not in err


def test_a_slip_under_mpi_is_reported_once(study):
    process = start(study, "--seeed", prefix=mpiexec())
    _, err = process.communicate(timeout=120)
    assert process.returncode == 2 and err.count("--seeed") == 1


def test_a_worker_that_crashes_is_a_message(study, monkeypatch):
    monkeypatch.setenv("ON_EACH_CALL", f"if os.getpid() != {os.getpid()}: os._exit(11)")
    outcome = command("run", study, "--workers", 2)
    assert outcome.code == 2 and "a worker died" in outcome.err


def test_a_closed_pipe_does_not_cost_the_report(study):
    edit(study, 'B = "mine.py:b"\n\n[[compare]]\nbetween = ["A", "B"]', "")
    process = start(study, "--report", "page.html")
    process.stdout.close()
    with process.stderr:
        assert (process.stderr.read(), process.wait()) == ("", 0)
    assert Path("page.html").is_file()


def test_two_studies_share_one_out(study):
    expected = alone(study)
    both = [start(study, "--workers", "1") for _ in range(2)]
    assert [finish(each) for each in both] == [expected, expected]
    assert len(list(Path("cosmotension-runs").glob("*.h5"))) == 3


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_study_resumes(study, stop):
    shorten(study)
    # A shell starts background jobs with Ctrl-C ignored, which children inherit.
    process = start(
        study,
        "--workers",
        "2",
        on_each_call=COSTLY + STALLS_IN_THE_SECOND_RUN,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not Path("stalled").exists():
        assert process.poll() is None
        time.sleep(0.01)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    out, err = process.communicate(timeout=60)  # which also waits for the workers, as they hold the pipes
    assert process.returncode and not out and "Traceback" not in err
    assert alone(study, "cosmotension-runs") == alone(study)


def test_a_full_disk_is_a_message_and_leaves_no_partial_file(study):
    expected = alone(study)
    full = start(
        study, "--workers", "1", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
    )
    _, err = full.communicate(timeout=300)
    assert full.returncode == 2 and "cannot write" in err and "Traceback" not in err
    assert {path.suffix for path in Path("cosmotension-runs").iterdir()} <= {".lock", ".checkpoint"}
    assert alone(study, "cosmotension-runs") == expected
