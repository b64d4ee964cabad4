"""Each writer's layout and its traps, on a problem with known statistics."""

import gzip
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cosmotension as ct
from tests.formats import writers
from tests.formats.writers import LOG_Z, PEAK, Markov, Nested, table, text
from tests.perfect import within


def assert_right(run):
    stats = run.stats()
    assert within(stats.mean_log_l, PEAK - 1) and stats.mean_log_l.error < 0.1
    assert within(stats.d, 2) and stats.d.error < 0.4
    assert stats.log_z is None or within(stats.log_z, LOG_Z)
    return stats


@pytest.mark.parametrize("writer", writers.EVERY)
def test_known_statistics_from_a_root_a_folder_or_any_file(writer, tmp_path, monkeypatch):
    folder = tmp_path / "chaînes de José [1]"
    folder.mkdir()
    root, *files = writer(folder, rows=3000, extra=1)
    run = ct.read(root)
    stats = assert_right(run)
    assert (stats.log_z is None) == (writer in writers.MARKOV)
    assert [warning for warning in stats.warnings if "burn-in" not in warning] == []
    np.testing.assert_allclose(PEAK - (run["x"] ** 2 + run["y"] ** 2) / 2, run.log_l, atol=1e-4)
    monkeypatch.chdir(files[0].parent)
    for source in (folder, f"{folder}/", f"{run.info.format}:{root}", files[0].name, *files):
        np.testing.assert_array_equal(ct.read(source).log_l, run.log_l, err_msg=str(source))
    for path in files:
        Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
        path.unlink()
    for source in (root, folder, f"{files[0]}.gz"):
        np.testing.assert_array_equal(ct.read(source).samples, run.samples)


@pytest.mark.parametrize("writer", writers.EVERY)
def test_extensions_in_capitals(writer, tmp_path):
    root, *files = writer(tmp_path)
    clean = ct.read(root)
    samples = clean.samples
    files = [path.rename(path.with_suffix(path.suffix.upper())) for path in files]
    for run in map(ct.read, (tmp_path, files[0])):
        np.testing.assert_array_equal(run.samples, samples)
        assert (run.names, run.info.logged_log_z) == (clean.names, clean.info.logged_log_z)


@pytest.mark.parametrize("writer", [each for each in writers.TABLES if each is not writers.anesthetic])
def test_some_parameters_load_without_the_rest(writer, tmp_path):
    run = ct.read(writer(tmp_path, extra=3)[0])
    fewer = run.only({"n1", "x", "absent"})
    assert fewer.names == ("x", "n1")
    np.testing.assert_array_equal(fewer.posterior.samples, run.samples[:, [0, 3]])
    assert run.only({"x"}) is run  # they are all in memory by now


def test_parameters_load_late_and_never_from_another_run(tmp_path):
    root, first, *_ = writers.getdist(tmp_path, extra=30)
    grown, rewritten = ct.read(root), ct.read(root)
    lines = first.read_text().splitlines(keepends=True)
    first.write_text("".join(lines + lines[:5]))
    assert len(grown["x"]) == len(grown)
    first.write_text("".join(lines[::-1]))
    with pytest.raises(ct.InputError, match="rewritten"):
        rewritten["x"]


def test_a_bare_nested_posterior_is_read_only_where_its_convention_is_known(tmp_path):
    root, main, stats, _ = writers.polychord_posterior(tmp_path, rows=3000)
    stats.unlink()
    for source in (root, f"polychord:{root}", f"getdist:{root}"):  # the weights of dead points settle it
        assert_right(ct.read(source))
    np.savetxt(main, np.random.default_rng(0).permutation(np.loadtxt(main)))
    with pytest.raises(ct.InputError, match=r"−2 log L.*polychord:"):
        ct.read(root)
    assert_right(ct.read(f"polychord:{root}"))
    assert within(ct.read(root, format="getdist").stats().d, 4 * 2)


def test_simplemc_nested_output_has_minus_log_l(tmp_path):
    run, root = Nested(3000), tmp_path / "toy"
    text(f"{root}.paramnames", "x\tx\ny\ty\nSN_like\tSN\ntheory_prior\ttheory_prior\n")
    table(f"{root}_1.txt", [run.weights, -run.log_l, run.x, run.y, run.log_l, 0 * run.x])
    text(f"{root}_Summary.txt", f"nlive: {run.nlive}\nlogz: {run.log_z} +/- 0.25\n")
    read = ct.read(tmp_path)
    stats = assert_right(read)
    assert stats.log_z and not stats.warnings
    assert (read.info.program, read.problem.data[0].name) == ("simplemc", "SN")


def test_polychords_unset_first_row_is_taken_out_of_the_evidence_too(tmp_path):
    root, main, stats, _ = writers.polychord_posterior(tmp_path, rows=3000)
    run, log_junk = Nested(3000), -5.0
    weights = run.weights * np.exp(run.log_z - log_junk)
    table(main, [weights, -2 * run.log_l, run.x, run.y], above="1.0 0.0 2.0E-318 5.0E-310\n")
    stats.write_text(f"log(Z) = {np.logaddexp(run.log_z, log_junk)} +/- 0.25\n")
    assert assert_right(ct.read(root)).log_z.value == pytest.approx(run.log_z)


def test_births_at_two_spellings_of_log_zero_are_all_from_the_prior(tmp_path):
    root, dead, *_ = writers.polychord(tmp_path, rows=1200)
    before = ct.read(root).stats().log_z.value
    dead.write_text("0 0 -INF -INF\n" * 50 + dead.read_text())
    assert ct.read(root).stats().log_z.value == pytest.approx(before + np.log(100 / 150), abs=0.03)


def test_multinest_with_separated_modes_uses_its_own_weights(tmp_path):
    root, dead, *_ = writers.multinest(tmp_path, rows=3000)
    dead.write_text(dead.read_text()[:-2] + "2\n")
    with pytest.raises(ct.InputError, match="separated modes"):
        ct.read(root)
    run = Nested(3000)
    table(f"{root}.txt", [run.weights, -2 * run.log_l, run.x, run.y])
    assert isinstance(ct.read(root), ct.WeightedRun) and assert_right(ct.read(root)).log_z


@pytest.mark.parametrize(
    ("folder", "writer"), [("NS", writers.multinest_no_births), ("PC", writers.polychord)]
)
def test_montepython_raw_nested_output_is_unscaled_before_and_after_info(tmp_path, folder, writer):
    (tmp_path / folder).mkdir()
    root, *files = writer(tmp_path / folder, rows=3000)
    raw = ct.read(root).samples
    if folder == "NS":
        files = [path.rename(str(path).replace("run_.", "run.").replace("run_", "run-")) for path in files]
    entries = [
        f"data.parameters['{n}'] = [0, -9, 9, 1, {scale}, 'cosmo']\n" for n, scale in [("x", 0.01), ("y", 1)]
    ]
    log = text(tmp_path / "log.param", "".join(entries))
    for _ in range(2):
        for source in (tmp_path, tmp_path / folder, log, *files):
            run = ct.read(source)
            np.testing.assert_allclose(run.samples, raw * [0.01, 1], err_msg=str(source))
            assert run.has_evidence and run.prior.distributions["x"] == ct.Uniform(-0.09, 0.09)
        table(tmp_path / f"chain_{folder}__accepted.txt", [run.weights, -run.log_l, *raw.T])


def test_montepython_folder_with_other_text_files(tmp_path):
    clean = ct.read(writers.montepython(tmp_path)[0])
    text(tmp_path / "jumping_factor.txt", "1.9\n"), text(tmp_path / "jumping_factors.txt", "2.4\n1.9\n")
    for source in (tmp_path, f"montepython:{tmp_path}"):
        np.testing.assert_array_equal(ct.read(source).log_l, clean.log_l)


def test_live_points_on_a_plateau_are_not_taken_for_dead_ones(tmp_path):
    x = np.linspace(0, 1, 30)
    table(tmp_path / "run_dead-birth.txt", [x[:10]], [0 * x, 0 * x - 1e30])
    table(tmp_path / "run_phys_live-birth.txt", [x[5:]], [0 * x, 0 * x - 1e30])
    assert sorted(ct.read(tmp_path)["p0"]) == pytest.approx(x)


def test_polychord_logs(tmp_path):
    root, *_, stats, _ = writers.polychord(tmp_path)
    text(f"{root}.prior_info", "nprior = 50\nndiscarded = 50\nnprior = 50\nndiscarded = 200\n")
    assert ct.read(root).prior.allowed_fraction.value == 0.25
    stats.write_text("log(Z) = ******** +/- 0.2\nlog(Z_1) = 1 +/- 2 (Still Active)\n")
    info = ct.read(root).info
    assert info.logged_log_z is None and "no readable evidence" in info.warnings[0]
    assert "unfinished" in info.warnings[1]


def test_unfinished_dead_points_without_their_live_ones_are_reported(tmp_path):
    root, dead, live, stats, _ = writers.polychord(tmp_path, rows=3000)
    dead.write_text("".join(dead.read_text().splitlines(keepends=True)[:1200]))
    with pytest.raises(ct.InputError, match="stops before the live points"):
        ct.read(root)
    live.unlink(), stats.unlink()
    assert "unfinished" in ct.read(root).info.warnings[0]


def test_cobaya_output_named_by_a_folder_with_a_further_prior(tmp_path):
    root, *files = writers.cobaya(tmp_path)
    clean = ct.read(root).log_l
    files = [path.rename(tmp_path / path.name.removeprefix("run.")) for path in files]
    files[-1].write_text(writers.COBAYA_YAML + "prior: {ring: 'lambda x: -x**2'}\n")
    for source in (tmp_path, *files):
        run = ct.read(source)
        np.testing.assert_array_equal(run.log_l, clean)
        assert run.info.prior.names == ("y",) and run.prior.sampled == ("x", "y")


def test_montepython_parameter_file_as_people_write_it(tmp_path):
    *_, named, log = writers.montepython(tmp_path, extra=3)
    named.write_text("".join(f"{n} \t t \n" for n in ("100theta", "Delta z1", "Delta z2", "S8", "own")))
    stated = {
        "own": "0, None, None, 0, 10, 'derived_lkl'",
        "100*theta": "0, -1, 900, 1, 0.01, 'cosmo'",
        "S8": "0, None, None, 0, 1, 'derived'",
        "Delta z1": "0, -1.0, 9, 1, 1, 'nuisance'",
        "Delta z2": "0, None, None, 1, 1, 'nuisance', 'gaussian', 0, 1",
    }
    log.write_text("".join(f"data.parameters['{name}'] = [{entry}]\n" for name, entry in stated.items()))
    run = ct.read(tmp_path)
    assert run.names == ("100theta", "Delta_z1", "Delta_z2", "S8", "own") and len(run.prior.sampled) == 3
    assert run.info.prior.distributions == {"Delta_z1": ct.Uniform(-1, 9)} and run["own"].std() < 2
    log.write_text(log.read_text().replace("900", "2 * 450"))
    assert ct.read(tmp_path).names == run.names and "line 2" in ct.read(tmp_path).info.warnings[0]
    log.unlink(), named.write_text(named.read_text().replace("S8 \t t", "S8 \t 10^{-2}S"))
    assert "S8 stay scaled" in ct.read(tmp_path).info.warnings[0]


def test_cobaya_priors_and_temperature(tmp_path):
    root, *_ = writers.cobaya(tmp_path, rows=10_000, temperature=2)
    run = ct.read(root)
    assert_right(run)
    assert run.info.prior.distributions == {"x": ct.Uniform(-9, 9), "y": ct.Normal(0, 50)}


@pytest.mark.parametrize("flat", [True, False])
def test_cobaya_polychord_keeps_the_prior_out_of_log_l(tmp_path, flat):
    run, raw = Nested(3000), tmp_path / "run_polychord_raw" / "run"
    log_prior = 0 * run.x if flat else -(run.y**2) / 2  # then x alone is constrained by data
    text(f"{raw}.paramnames", "\ufeffx\ny\nlogprior__0*\nloglike__gauss*\n")
    table(f"{raw}_dead-birth.txt", [run.x, run.y, log_prior, run.log_l - log_prior, run.log_l, run.birth])
    read = ct.read(tmp_path)
    assert isinstance(read, ct.NestedRun) == flat
    ct.write(ct.read(f"polychord:{raw}"), tmp_path / "folded.csv")
    for stats in (read.stats(), ct.read(tmp_path / "folded.csv").stats()):
        assert within(stats.d, 2 if flat else 1) and within(stats.log_z, LOG_Z)


def test_a_csv_file_saved_by_a_spreadsheet_keeps_its_weights(tmp_path):
    rows = [["", "", "x", "LOGL"], ["", "Weights", "", ""], *([i, 1 + i % 3, i, -(i % 3)] for i in range(30))]
    content = "".join(";".join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    run = ct.read(text(tmp_path / "run.csv", content))
    assert run.names == ("x",) and run.stats().mean_log_l.value == pytest.approx(-8 / 6)


def test_getdist_says_when_priors_cannot_be_taken_out_and_refuses_hot_chains(tmp_path):
    root, *_, named, _ = writers.getdist(tmp_path)
    named.write_text(named.read_text().replace("chi2_prior", "other"))
    assert "chi2_prior" in ct.read(root).info.warnings[0]
    text(f"{root}.inputparams", "temperature = 2\n")
    with pytest.raises(ct.InputError, match="temperature 2"):
        ct.read(root)


def test_montepython_joins_its_jobs_but_not_a_restart_with_its_parent(tmp_path):
    _, first, *_ = writers.montepython(tmp_path)
    lines = first.read_text().splitlines(keepends=True)
    text(
        tmp_path / "2024-04-30_500__1.txt",
        "".join([*lines[:50], "# After 50 accepted steps\n", *lines[50:99]]),
    )
    run = ct.read(tmp_path, burn_in=0)
    assert len(run) == 600 and "repeat" in run.info.warnings[0]
    assert run.info.prior.distributions["x"] == ct.Uniform(-9, 9)


def test_montepython_nested_output_is_never_cut(tmp_path):
    run = Nested(3000)
    table(tmp_path / "chain_NS__accepted.txt", [run.weights, -run.log_l, run.x, run.y])
    writers.paramnames(tmp_path / "2024-05-01_1000_", 0)
    read = ct.read(tmp_path, burn_in=0.5)
    assert len(read) == len(run.x) and read.names == ("x", "y")
    assert_right(read)
    (tmp_path / "NS").mkdir()
    writers.multinest_posterior(tmp_path / "NS", rows=3000)[-1].rename(tmp_path / "NS" / "1.paramnames")
    assert within(ct.read(tmp_path).stats().log_z, LOG_Z) and ct.read(tmp_path / "NS").names == ("x", "y")


def test_refusals_name_the_fix(tmp_path):
    root, *_ = writers.polychord(tmp_path)
    writers.cosmosis_file(tmp_path / "other.txt", "emcee", Markov(), {"prior": 0, "post": 1})
    with pytest.raises(ct.InputError, match="several runs"):
        ct.read(tmp_path)
    cases = [
        (f"{root}n", {}, "no such file"),
        (f"polycord:{root}", {}, "Did you mean 'polychord'"),
        (f"bilby:{root}n", {}, "no bilby run"),
        (root, {"burn_in": 1}, "fraction"),
        (text(tmp_path / "run.pkl", "x"), {}, "pickle"),
        (text(tmp_path / "empty.txt", ""), {}, "empty"),
        (text(tmp_path / "broken.h5", "x"), {}, "HDF5"),
        (text(tmp_path / "bare.txt", "1 2 3\n1 2 3\n"), {}, "Name the columns"),
        ([1, 2], {}, "NestedRun"),
    ]
    for source, options, message in cases:
        with pytest.raises(ct.InputError, match=re.escape(message)):
            ct.read(source, **options)


def test_reading_imports_no_heavy_library(tmp_path):
    root, *_ = writers.polychord(tmp_path)
    code = "import sys, cosmotension as ct; ct.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, root], capture_output=True, text=True, check=True)
    assert not {"numba", "pandas", "scipy", "h5py", "yaml", "getdist"} & set(loaded.stdout.split())


def test_a_git_lfs_pointer_is_named(tmp_path):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345678\n"
    text(tmp_path / "run.paramnames", "a\n")
    for name in ("run.1.txt", "other.h5", "table.npz", "packed.txt.gz"):
        with pytest.raises(ct.InputError, match="git lfs pull"):
            ct.read(text(tmp_path / name, pointer))


def test_chains_are_numbered_past_999_but_a_year_is_not_a_chain(tmp_path):
    log_l = -np.random.default_rng(0).exponential(size=(1003, 3))
    for number, values in zip([*range(1, 1003), 2018], log_l, strict=True):
        text(tmp_path / f"run_{number}.txt", "".join(f"1 {-value} {value}\n" for value in values))
    text(tmp_path / "run.paramnames", "x\n")
    for source in (tmp_path, tmp_path / "run_1001.txt"):
        np.testing.assert_array_equal(ct.read(source, burn_in=0).log_l, log_l[:-1].ravel())
    with pytest.raises(ct.InputError):
        ct.read(tmp_path / "run_2018.txt")
