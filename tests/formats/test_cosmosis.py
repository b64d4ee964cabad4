"""CosmoSIS's samplers. In a header here, `PRIOR` is the `prior` that an importance run copies."""

import numpy as np
import pytest
from scipy.stats import chi2

import cosmotension as ct
from tests.formats import writers
from tests.formats.test_layouts import assert_right
from tests.formats.writers import PEAK, Markov, Nested, cosmosis_file, cosmosis_trailer
from tests.perfect import within


def test_cosmosis_keeps_the_last_dump_and_needs_no_first_hash(tmp_path):
    path, file = writers.cosmosis_polychord(tmp_path)
    clean = ct.read(path).samples
    lines = file.read_text().splitlines(keepends=True)
    start = next(i for i, line in enumerate(lines) if line[0] != "#")
    file.write_text("".join(lines[: start + 200] + lines[start:])[1:])
    again = ct.read(path)
    assert isinstance(again, ct.NestedRun)
    np.testing.assert_array_equal(again.samples, clean)
    assert again.info.prior.distributions == {"x": ct.Uniform(-9, 9), "y": ct.TruncatedNormal(0, 50, -8, 8)}


def test_cosmosis_keeps_its_own_weights_where_the_live_count_does_not_give_them(tmp_path):
    path, file = writers.cosmosis_polychord(tmp_path, rows=3000)
    file.write_text(file.read_text().replace("live_points=250", "live_points=200"))
    assert isinstance(ct.read(path), ct.WeightedRun)
    assert_right(ct.read(path))


def test_cosmosis_boosted_file_has_minus_twice_log_l(tmp_path):
    run = Nested(3000)
    for like in (-2 * run.log_l, run.log_l):
        outputs = {"prior": -6, "like": like, "post": like - 6, "weight": run.weights}
        note, trailer = "## NOTE: Boosted posterior file\n", cosmosis_trailer(run) + "#nsample=100\n"
        assert_right(ct.read(cosmosis_file(tmp_path / "b.txt", "polychord", run, outputs, 0, note, trailer)))


def test_cosmosis_failed_points_have_no_weight(tmp_path):
    run = Nested(3000)
    failed = np.where(np.arange(len(run.x)) < 5, -np.inf, 0)
    outputs = {"log_weight": np.log(run.weights) + failed, "prior": failed, "post": run.log_l + failed}
    assert_right(
        ct.read(cosmosis_file(tmp_path / "n.txt", "nautilus", run, outputs, 0, "", cosmosis_trailer(run)))
    )


def test_cosmosis_importance_sampling_uses_the_new_posterior(tmp_path):
    run = Markov(6000)
    old, new = run.log_l - PEAK, PEAK + 2 * (run.log_l - PEAK)  # the new likelihood is the old squared
    outputs = {"PRIOR": -5, "old_post": old - 5, "log_weight": new - old - 1, "prior": -6, "post": new - 6}
    read = ct.read(cosmosis_file(tmp_path / "i.txt", "importance", run, outputs))
    assert_right(read)
    assert read.parameters["x"].sd == pytest.approx(0.5**0.5, rel=0.05)


def test_cosmosis_importance_sampling_that_adds_posteriors_counts_the_prior_once(tmp_path):
    run = Markov(6000)  # x has a Gaussian prior and no data; y has both an old and a new likelihood
    prior, like = -(run.x**2) / 2, -(run.y**2) / 2
    outputs = {"PRIOR": prior, "old_post": like + prior, "log_weight": like + prior, "prior": prior}
    outputs["post"] = 2 * (like + prior)
    read = ct.read(
        cosmosis_file(tmp_path / "i.txt", "importance", run, outputs, 0, "#add_to_likelihood=True\n")
    )
    assert within(read.stats().d, 1) and within(read.stats().mean_log_l, -0.5)
    assert read.parameters["x"].sd == pytest.approx(1, rel=0.05)


def test_cosmosis_importance_sampling_of_walkers_keeps_them_apart(tmp_path):
    run, rng = Markov(12 * 400), np.random.default_rng(0)
    moves = (rng.random((400, 12)) < 0.6).cumsum(axis=0)  # a walker that rejects a step stays
    run.x, run.y = rng.standard_normal((2, 401, 12))[:, moves, np.arange(12)].reshape(2, -1)
    post = PEAK - (run.x**2 + run.y**2) / 2
    outputs = {"PRIOR": 0, "old_post": post, "log_weight": 0, "prior": 0, "post": post}
    assert len(ct.read(cosmosis_file(tmp_path / "i.txt", "importance", run, outputs)).chains) == 12


def test_cosmosis_importance_sampling_of_a_nested_chain(tmp_path):
    run = Nested(3000)
    new = run.log_l + 0.2 * run.x - 0.02  # the same Gaussian, moved so that the rows are out of order
    outputs = {"PRIOR": 0, "like": run.log_l - 9, "old_weight": run.weights, "old_post": run.log_l - 9}
    outputs |= {"log_weight": new - run.log_l + 9, "prior": 0, "post": new}
    path = cosmosis_file(tmp_path / "i.txt", "importance", run, outputs, trailer="#complete=1\n")
    stats, parent = (
        assert_right(ct.read(path)),
        ct.read(writers.cosmosis_polychord(tmp_path, 3000)[0]).stats(),
    )
    assert not stats.warnings and stats.mean_log_l.error == pytest.approx(parent.mean_log_l.error, rel=0.15)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:-1] + lines[-len(run.x) - 1 :]))  # the parent wrote its points twice
    assert len(ct.read(path)) == pytest.approx(len(run.x), rel=0.2)
    path.write_text("".join(lines[:1200]))
    with pytest.raises(ct.InputError, match="Let it finish"):
        ct.read(path)


def test_cosmosis_empty_chain_is_reported(tmp_path):
    root, first, _ = writers.cosmosis_metropolis(tmp_path)
    first.write_text("")
    assert "run_1.txt is empty" in ct.read(root).info.warnings[0]


def test_cosmosis_range_without_a_start(tmp_path):
    path, file = writers.cosmosis_nautilus(tmp_path)
    file.write_text(file.read_text().replace("x = -9 0 9", "x = -9 9"))
    assert ct.read(path).info.prior.distributions["x"] == ct.Uniform(-9, 9)


def test_cosmosis_walkers_are_chains_with_a_burn_in(tmp_path):
    run, steps = Markov(16 * 600), np.arange(600)[:, None]
    walkers = writers.autoregressive((2, 16, 600), 0.8, np.random.default_rng(0)).transpose(0, 2, 1)
    run.x, run.y = (walkers + 30 * np.exp(-steps / 15)).reshape(2, -1)
    outputs = {"prior": -6, "post": PEAK - 6 - (run.x**2 + run.y**2) / 2}
    read = ct.read(cosmosis_file(tmp_path / "e.txt", "emcee", run, outputs, settings="#walkers=16\n"))
    assert len(read.chains) == 16 and 0.05 < read.info.settings["burn_in"] < 0.3
    assert_right(read)


@pytest.mark.parametrize(
    ("sampler", "columns", "message"),
    [
        ("grid", ["prior", "post"], "no posterior samples"),
        ("importance", ["old_post", "log_weight", "post"], "cannot be told from the prior"),
        ("multinest", ["like", "post", "weight"], "unfinished"),
    ],
)
def test_cosmosis_files_that_cannot_give_the_statistics(tmp_path, sampler, columns, message):
    with pytest.raises(ct.InputError, match=message):
        ct.read(cosmosis_file(tmp_path / "run.txt", sampler, Markov(), dict.fromkeys(columns, 1.0)))


def test_cosmosis_chains_of_different_pipelines_are_not_joined(tmp_path):
    for year in (1, 2, 2015, 2018):
        ini = f"START_OF_PARAMS_INI\n[pipeline]\nmodules = cmb\n[cmb]\nyear = {year}\nEND_OF_PARAMS_INI"
        run, header = Markov(seed=year), "".join(f"## {line}\n" for line in ini.splitlines())
        cosmosis_file(
            tmp_path / f"run_{year}.txt", "metropolis", run, {"prior": 0, "post": run.log_l}, 0, header
        )
    assert len(ct.read(tmp_path / "run_2018.txt", burn_in=0)) == 600
    with pytest.raises(ct.InputError, match="different runs"):
        ct.read(tmp_path / "run_1.txt")


@pytest.mark.parametrize("name", ["like", "post"])
def test_an_old_chain_with_only_the_posterior_is_read_with_a_warning(tmp_path, name):
    run = Markov(6000)
    read = ct.read(cosmosis_file(tmp_path / "old.txt", "metropolis", run, {name: run.log_l}))
    assert assert_right(read).warnings[0].code == "posterior-as-likelihood"


@pytest.mark.parametrize("log_z", ["6.95266166805294e-310", "0.0"])
def test_a_run_that_max_iterations_stopped_has_no_evidence(tmp_path, log_z):
    run = Nested(3000)
    outputs = {"prior": -6, "like": run.log_l, "post": run.log_l - 6, "weight": run.weights}
    settings = f"#live_points={run.nlive}\n#max_iterations={len(run.x) - run.nlive}\n"
    trailer = f"#nsample={len(run.x)}\n#log_z={log_z}\n#log_z_error=0.1\n"
    stats = ct.read(
        cosmosis_file(tmp_path / "m.txt", "multinest", run, outputs, 0, settings, trailer)
    ).stats()
    assert stats.log_z is None and stats.warnings[0].code == "unfinished-run"


def test_cosmomc_layout_has_plus_the_log_posterior(tmp_path):
    run, section = Markov(6000), "cosmological_parameters--"
    writers.text(tmp_path / "c.paramnames", f"{section}x\n{section}y\n{section.upper()}S\nprior\n")
    prior = -run.chi2_prior / 2 - 3
    writers.table(tmp_path / "c.txt", [run.weights, run.log_l + prior, run.x, run.y, run.x, prior])
    read = ct.read(tmp_path / "c")
    assert_right(read)
    assert (read.names, read.prior.sampled, read.info.program) == (("x", "y", "s"), ("x", "y"), "cosmosis")
    writers.table(tmp_path / "c.txt", [run.weights, -run.log_l, run.x, run.y, run.x, prior])  # for GetDist
    assert_right(ct.read(tmp_path / "c"))


@pytest.mark.parametrize("dimensions", [2, 10])
def test_the_tail_that_pocomc_trims_is_allowed_for(tmp_path, dimensions):
    run = Markov(20_000)
    quantiles = (np.arange(20_000) + 0.5) / 20_000
    log_l = -chi2.isf(0.005 + 0.995 * quantiles, dimensions) / 2
    outputs = {"log_weight": np.log(0.995 / 20_000), "prior": -6, "post": log_l - 6}
    path = cosmosis_file(tmp_path / "p.txt", "pocomc", run, outputs, trailer="#log_z=-20\n#log_z_error=0.1\n")
    stats = ct.read(path).stats()
    assert 2 * log_l.var() < dimensions - 0.25
    assert stats.d.value == pytest.approx(dimensions, abs=0.05)
    assert stats.mean_log_l.value == pytest.approx(-dimensions / 2, abs=0.005)
