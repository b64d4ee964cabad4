import subprocess
import sys

import pytest

import cosmotension as ct
from tests.command import command
from tests.perfect import gaussian_run


@pytest.fixture
def triple(tmp_path):
    for seed, (name, peak) in enumerate({"a": 0, "[bold]b": 0, "ab": -9}.items()):
        ct.write(
            gaussian_run(2, 8, log_l_max=peak, nlive=100, seed=seed), tmp_path / name, format="polychord"
        )
    return [tmp_path / "a", tmp_path / "[bold]b", "--joint", tmp_path / "ab"]


def test_compare_prints_one_sentence_or_the_documented_keys(triple):
    outcome = command("compare", *triple)
    assert outcome.code == 0 and "a and [bold]b are in strong tension: " in outcome.out
    document = command("compare", *triple, "--json").json
    assert all(
        document[key].keys() == {"value", "error"} for key in ("log_r", "log_i", "log_s", "d", "p", "sigma")
    )
    assert (document["verdict"], document["method"], document["warnings"]) == ("strong tension", "joint", [])


def test_the_seed_is_fixed_unless_given(triple):
    default = command("stats", triple[0], "--json").json
    assert {"log_z", "d_kl", "d", "mean_log_l", "warnings"} <= default.keys()
    assert default == command("stats", triple[0], "--json").json
    assert default != command("stats", triple[0], "--json", "--seed", 1).json
    assert "insertion-index" in command("stats", triple[0]).out


@pytest.mark.parametrize(
    "arguments", [["stats", "nowhere"], ["stats"], ["comapre"], ["run", "hubble", "--workers", "0"]]
)
def test_bad_input_exits_2_with_nothing_on_standard_output(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = command(*arguments)
    assert (outcome.code, outcome.out) == (2, "") and outcome.err


@pytest.mark.parametrize("name", ["run", "compare", "stats", "cluster", "datasets"])
def test_every_command_has_json_and_an_example(name):
    text = command(name, "--help").out
    assert "--json" in text and f"cosmotension {name}" in text.partition("Example")[2]


def loaded_by(*arguments):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    script += "from cosmotension.cli.app import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_heavy_libraries_load_only_where_they_are_needed(triple, monkeypatch):
    monkeypatch.delenv("COSMOTENSION_SEED_SHIFT", raising=False)  # the shift itself imports NumPy
    assert not loaded_by("compare", *triple) & {"numba", "matplotlib", "astropy", "pandas"}
    assert not loaded_by("--help") & {"numpy", "scipy"}
