"""`write` replaces only what it wrote, hides no run, and never leaves two exports mixed."""

import csv
from pathlib import Path

import numpy as np
import pytest

import cosmotension as ct
from tests.formats import writers

h5py = pytest.importorskip("h5py")


def chains(count, shift=0.0, names=("x",)):
    x = np.random.default_rng(count).standard_normal((100 * count, len(names))) + shift
    return ct.WeightedRun(log_l=-(x[:, 0] ** 2), samples=x, names=names, chain=np.arange(100 * count) // 100)


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("writer", writers.EVERY)
def test_another_programs_run_is_neither_replaced_nor_hidden(writer, tmp_path):
    (folder := tmp_path / "theirs").mkdir()
    root, *files = writer(folder)
    theirs, before = ct.read(root), everything_in(folder)
    stem = root.removesuffix(".txt").removesuffix(".csv").removesuffix("_result.json")
    names = {str(folder), root, stem, *map(str, files)}
    ours = ct.read(writers.polychord(tmp_path, run=writers.Nested(120, seed=5))[0])
    for target in sorted(names | {f"{stem}.h5", f"{stem}.csv"}):
        for format in (None, "getdist", "polychord"):
            try:
                ct.write(ours, target, format=format)
            except ct.InputError:
                continue
            for name in (root, stem):
                np.testing.assert_array_equal(ct.read(name).log_l, theirs.log_l, err_msg=f"{format}:{target}")
            for path in set(everything_in(folder)) - set(before):
                path.unlink()
    assert everything_in(folder) == before


def test_other_files_are_kept_and_our_own_are_replaced(tmp_path):
    with h5py.File(tmp_path / "backend.h5", "w") as file:
        file["mcmc/chain"] = [1.0]
    writers.text(tmp_path / "study.toml", "[data]\n"), writers.text(tmp_path / "notes.csv", "a,b\n1,2\n")
    before = everything_in(tmp_path)
    for path in before:
        with pytest.raises(ct.InputError, match="not written by cosmotension"):
            ct.write(chains(1), path)
    assert everything_in(tmp_path) == before
    for path in (writers.text(tmp_path / "empty.h5", ""), tmp_path / "ours.csv", tmp_path / "no_suffix"):
        for count in (1, 2):
            ct.write(chains(count), path)
        assert len(ct.read(path, burn_in=0)) == 200


@pytest.mark.parametrize("step", ["savetxt", "unlink", "replace"])
@pytest.mark.parametrize("calls", [0, 1, 2, 4])
def test_an_interrupted_export_leaves_one_whole_run_or_none(tmp_path, monkeypatch, step, calls):
    root, old, new = f"getdist:{tmp_path}/run", chains(6), chains(5, shift=50)
    ct.write(old, root)
    owner = np if step == "savetxt" else Path
    real, count = getattr(owner, step), iter(range(1000))

    def interrupted(*arguments, **options):
        if next(count) == calls:
            raise KeyboardInterrupt
        return real(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, interrupted)
        ct.write(new, root)
    if (tmp_path / "run.paramnames").exists():
        np.testing.assert_array_equal(ct.read(tmp_path / "run").samples, old.samples)
    else:
        assert step != "savetxt"
        with pytest.raises(ct.InputError):
            ct.read(tmp_path / "run")
    ct.write(new, root)
    np.testing.assert_array_equal(ct.read(tmp_path / "run").samples, new.samples)


@pytest.mark.parametrize("target", ["run.csv", "getdist:run", "run.h5"])
def test_awkward_names_come_back_as_they_were(tmp_path, monkeypatch, target):
    monkeypatch.chdir(tmp_path)
    run = chains(
        2, names=("logl", "weight", "=1+1", "-x", "'=y", "a,b", "chi2", "chi2__a", "w", "NLIVE", "step")
    )
    ct.write(run, target)
    again = ct.read(target, burn_in=0)
    assert again.names == run.names and len(again.chains) == 2
    np.testing.assert_array_equal(again.samples, run.samples)
    np.testing.assert_array_equal(again.log_l, run.log_l)
    if target.endswith(".csv"):
        header = list(csv.reader(Path(target).read_text().splitlines()[:3]))
        assert not any(cell.startswith(("=", "+", "-", "@")) for row in header for cell in row)


def test_an_export_is_read_as_itself_whatever_lies_beside_it(tmp_path):
    """MontePython's log.param would scale x, and a file at the root would be read first."""
    run = ct.read(writers.montepython(tmp_path)[0])
    ct.write(run, tmp_path / "export", format="getdist")
    np.testing.assert_allclose(ct.read(tmp_path / "export").samples, run.samples)
    ct.write(run, tmp_path / "whole")
    with pytest.raises(ct.InputError, match="in place of"):
        ct.write(chains(2), tmp_path / "whole", format="getdist")
