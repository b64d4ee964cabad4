"""Plain tables, as pandas, NumPy and Arrow write them, on a unit Gaussian in two dimensions."""

import numpy as np
import pytest

import cosmotension as ct
from tests.formats import writers
from tests.formats.test_layouts import assert_right
from tests.formats.writers import PEAK, Markov, Nested, text

pd = pytest.importorskip("pandas")


def codes(run):
    return [note.code for note in run.stats().warnings]


@pytest.fixture(scope="module")
def frame():
    run = Markov(4000)
    return pd.DataFrame({"x": run.x, "y": run.y, "logL": run.log_l, "weight": run.weights})


def savetxt(frame, path, **options):
    np.savetxt(path, frame.to_numpy(), header=options.get("delimiter", " ").join(frame), **options)


def parquet(frame, path):
    pytest.importorskip("pyarrow")
    frame.set_index(frame.index.to_numpy() ** 2).to_parquet(path)


SAVERS = {
    "index.csv": lambda frame, path: frame.to_csv(path),
    "semicolons.csv": lambda frame, path: frame.to_csv(path, sep=";", index=False, quoting=1),
    "tabs.tsv": lambda frame, path: frame.to_csv(path, sep="\t"),
    "packed.csv.xz": lambda frame, path: frame.to_csv(path, compression={"method": "xz", "preset": 0}),
    "packed.csv.bz2": lambda frame, path: frame.to_csv(path),
    "packed.txt.gz": savetxt,
    "spaces.dat": savetxt,
    "commas.txt": lambda frame, path: savetxt(frame, path, delimiter=","),
    "fields.npy": lambda frame, path: np.save(path, frame.to_records(index=False)),
    "columns.npz": lambda frame, path: np.savez(path, **frame),
    "block.npz": lambda frame, path: np.savez(
        path, samples=frame[["x", "y"]], names=["x", "y"], log_like=frame.logL, weights=frame.weight, seed=3
    ),
    "frame.parquet": parquet,
}


@pytest.mark.parametrize("name", SAVERS)
def test_each_way_to_save_a_table_gives_the_same_run(frame, tmp_path, name):
    SAVERS[name](frame, tmp_path / name)
    expected = ct.read(frame)
    assert_right(expected)
    for source in (tmp_path / name, tmp_path, tmp_path / name.partition(".")[0]):
        run = ct.read(source)
        assert run.names == ("x", "y") and run.stats() == expected.stats()
        np.testing.assert_array_equal(run.samples, expected.samples)


def test_each_way_to_give_the_likelihood():
    run = Markov(4000)
    prior = -run.chi2_prior / 2
    for columns in [
        {"ln L": run.log_l},
        {"-log(L)": -run.log_l},
        {"neg_log_likelihood": -run.log_l},
        {"Chi2": -2 * run.log_l},
        {"log_prob": run.log_l + prior, "log_prior": prior, "chi2": run.x**2},
        {"log_likelihood": run.log_l, "lnprob": run.log_l + prior},
    ]:
        read = ct.read({"x": run.x, **columns}, burn_in=0)
        np.testing.assert_allclose(read.log_l, run.log_l)
        assert read.names == ("x",) and not codes(read)
    assert codes(ct.read({"x": run.x, "log_prob": run.log_l})) == ["posterior-as-likelihood"]
    with pytest.raises(ct.InputError, match="looks like −log L"):
        ct.read({"x": run.x, "loglike": -run.log_l})
    with pytest.raises(ct.InputError, match="named as log L"):
        ct.read({"x": run.x, "lp__": run.log_l})


def test_each_way_to_give_weights():
    run = Nested(3000)
    for weights in ({"logwt": np.log(run.weights) - 900}, {"w": run.weights}, {"Weights": 7 * run.weights}):
        read = ct.read({"x": run.x, "logl": run.log_l, **weights})
        np.testing.assert_allclose(read.weights, run.weights)
        assert read.names == ("x",) and not read.chains


def test_w_is_also_dark_energys(frame):
    points = frame.drop(columns="weight")
    assert ct.read(points.assign(w=-1 + 0.1 * frame.x)).names == ("x", "y", "w")
    with pytest.raises(ct.InputError, match="weights or a parameter"):
        ct.read(points.assign(w=5 + 0.1 * frame.x))


def test_chains_are_known_by_a_column_by_an_axis_or_by_their_turns(tmp_path):
    x = writers.autoregressive((12, 1500), 0.8, np.random.default_rng(0))
    log_l, walker = -(x**2) / 2, np.indices(x.shape)[0]
    np.save(tmp_path / "cube.npy", np.stack([x.T, log_l.T], axis=-1))
    runs = [
        ct.read({"x": x.ravel(), "logl": log_l.ravel(), "walker": walker.ravel()}, burn_in=0),
        ct.read({"chain": x.T[..., None], "logl": log_l.T}, names=["x"], burn_in=0),
        ct.read({"x": x, "logl": log_l}, burn_in=0),
        ct.read({"x": x.T.ravel(), "logl": log_l.T.ravel()}, burn_in=0),  # emcee's flat=True
        ct.read(tmp_path / "cube.npy", names=["x", "logl"], burn_in=0),
    ]
    for run in runs:
        np.testing.assert_array_equal([run["x"][rows] for rows in run.chains], x)


def test_a_file_with_no_names_is_refused_with_advice_that_works(frame, tmp_path):
    values = frame[["x", "y", "logL"]].to_numpy()
    np.save(tmp_path / "c.npy", values), np.savetxt(tmp_path / "c.dat", values)
    for path in (tmp_path / "c.npy", tmp_path / "c.dat"):
        for source in (path, f"multinest:{path}"):
            with pytest.raises(ct.InputError, match=r"\.\.\.,logl:FILE") as refusal:
                ct.read(source)
            assert "getdist:" not in str(refusal.value)
        assert ct.read(f"...,logl:{path}").names == ("p0", "p1")
        assert_right(ct.read(path, names=["x", "y", "logl"]))
        with pytest.raises(ct.InputError, match="2 names were given for 3 columns"):
            ct.read(path, names=["x", "logl"])


def test_a_header_overrules_a_stated_format(frame, tmp_path):
    savetxt(frame.assign(x=frame.x + 70), tmp_path / "chain.txt")
    run = ct.read(f"getdist:{tmp_path}/chain.txt")
    assert assert_right(run).warnings[0].code == "other-format"


@pytest.mark.parametrize("separator", ",\t")
def test_empty_cells_text_columns_and_a_title(frame, tmp_path, separator):
    gaps = frame.assign(model="flat LCDM", last=frame.y)
    gaps.loc[[0, 9], ["x", "last"]] = np.nan
    path = text(tmp_path / "c.csv", "Run 2 of 2024\n\n" + gaps.to_csv(index=False, sep=separator))
    run = ct.read(path, burn_in=0)
    np.testing.assert_array_equal(run.samples, gaps[["x", "y", "last"]])
    assert codes(run) == ["column-not-read"]


def test_bad_values_are_refused_where_they_are(frame, tmp_path):
    bad = frame.copy()
    bad.loc[7, "logL"] = np.nan
    with pytest.raises(ct.InputError, match="row 8: the likelihood is NaN"):
        ct.read(bad)
    with pytest.raises(ct.InputError, match="line 9: the likelihood is NaN"):
        ct.read(text(tmp_path / "c.csv", bad.to_csv()))
    with pytest.raises(ct.InputError, match="decimals with a point"):
        ct.read(text(tmp_path / "c.csv", frame.to_csv(sep=";", decimal=",")))
    np.save(tmp_path / "objects.npy", np.array([{}]))
    with pytest.raises(ct.InputError, match="pickle"):
        ct.read(tmp_path / "objects.npy")


def test_a_tempered_cobaya_chain_saved_by_anesthetic_is_cooled(tmp_path):
    anesthetic = pytest.importorskip("anesthetic")
    root, *_ = writers.cobaya(tmp_path, rows=10_000, temperature=2)
    text(
        tmp_path / "run.updated.yaml",
        "params: {x: {prior: [-9, 9]}, y: {prior: [-9, 9]}}\nlikelihood: {gauss: }",
    )
    samples = anesthetic.read_chains(root)
    samples.to_csv(tmp_path / "saved.csv")
    for source in (samples, tmp_path / "saved.csv"):
        assert_right(ct.read(source))


def test_a_nested_run_thinned_by_anesthetic_is_its_posterior(tmp_path):
    anesthetic = pytest.importorskip("anesthetic")
    root, *_ = writers.polychord(tmp_path, rows=6000)
    whole, nested = ct.read(root).stats(), anesthetic.read_chains(root)
    for thinned in (nested.compress(), nested.posterior_points()):
        thinned.to_csv(tmp_path / "thin.csv")
        for source in (thinned, tmp_path / "thin.csv"):
            stats = ct.read(source).stats()
            assert stats.log_z is None and stats.mean_log_l.error > 0.9 * whole.mean_log_l.error
            assert stats.mean_log_l.value == pytest.approx(PEAK - 1, abs=0.25)


def test_what_a_spreadsheet_leaves_in_a_cell_never_loses_a_row_or_a_column(frame, tmp_path):
    header, first, *rows = frame.to_csv(index=False).splitlines(keepends=True)
    rest = first[first.index(",") :] + "".join(rows)
    run = ct.read(text(tmp_path / "c.csv", header + "#N/A" + rest.replace("-", "−")), burn_in=0)
    np.testing.assert_array_equal(run["x"], [np.nan, *frame.x[1:]])
    with pytest.raises(ct.InputError, match="line 2: 'about 3' is not a number"):
        ct.read(text(tmp_path / "c.csv", header + "about 3" + rest))


def test_dead_points_are_never_read_without_their_weights():
    run = Nested(1500)
    table = {"x": run.x, "y": run.y, "logl": run.log_l}
    expected = ct.read(table | {"weight": run.weights}).stats()
    for name in "importance_weight", "wgt", "prob", "p", "my_weights":
        assert ct.read(table | {name: run.weights / run.weights.sum()}).stats().d.value == pytest.approx(
            expected.d.value
        )
    for others in {}, {"volume": run.weights}, {"raw_log_weight": np.log(run.weights)}:
        with pytest.raises(ct.InputError, match="log_weight"):
            ct.read(table | others)


@pytest.mark.parametrize(("name", "factor"), [("logl", -1), ("lnprob", -1), ("chi2", 1), ("nll", 1)])
def test_a_likelihood_of_the_wrong_sign_is_refused_unless_it_is_stated(frame, name, factor):
    table = {"x": frame.x, name: factor * frame.logL}
    with pytest.raises(ct.InputError, match="misnamed"):
        ct.read(table)
    assert ct.read(table, names=list(table)).names == ("x",)


def test_chains_in_different_places_have_not_converged():
    x = np.random.default_rng(0).standard_normal(4000)
    chain = np.repeat([0, 1], 2000)
    for apart, expected in (0, []), (14, ["not-converged"]):
        table = {"id": np.arange(4000), "H0": x + apart * chain, "chain": chain, "logl": -(x**2) / 2}
        assert codes(ct.read(table)) == expected


def test_walkers_with_names_and_an_index_that_was_saved_twice(frame):
    extra = {"Unnamed: 0.1": frame.index, "Walker": np.where(frame.index < len(frame) // 2, "a", "b")}
    run = ct.read(frame.assign(**extra))
    assert run.names == ("x", "y") and len(run.chains) == 2
