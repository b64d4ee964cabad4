from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import cosmotension as ct
from tests.command import command
from tests.perfect import within
from tests.studies.conftest import edit


def stored(folder="cosmotension-runs"):
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob("*.h5")}


def test_hubble_matches_direct_quadrature_on_camb(tmp_path):
    document = command("run", "hubble", "--json", "--out", tmp_path, "--workers", 1).json
    (result,) = document["comparisons"]
    for key, expected in {"log_r": -3.64, "log_s": -6.51, "d": 1.00, "sigma": 3.74}.items():
        assert result[key]["value"] == pytest.approx(expected, abs=0.1)
        assert result[key]["error"] <= 0.06
    assert (result["between"], result["verdict"]) == (["DESI", "SH0ES"], "strong tension")
    desi = next(run for run in document["runs"] if run["data"] == ["DESI"])
    assert desi["parameters"]["H0"]["mean"] == pytest.approx(68.57, abs=0.05)
    assert desi["parameters"]["omegam"]["sd"] == pytest.approx(0.0086, rel=0.05)


def test_a_users_own_likelihoods_give_the_closed_form(study):
    result = ct.run_study(study, workers=1)
    assert within(result.comparisons[0].log_r, np.log(40 * stats.norm(0, 1.5).pdf(4)))
    assert [run.data for run in result.runs] == [("A",), ("B",), ("A", "B")]
    assert result.runs[0].parameters["x"].interval == pytest.approx((-1, 1), abs=0.1)
    assert not stored()


def test_a_prior_on_one_datasets_nuisance_parameter_leaves_other_comparisons_alone(study):
    with study.with_name("mine.py").open("a") as file:
        file.write('c = lambda p: gaussian(p["x"], 1)')
    edit(study, "[data]", 'offset = { normal = [0, 2] }\n[data]\nC = "mine.py:c"')
    edit(study, "[sampler]", '[[compare]]\nbetween = ["A", "C"]\n[sampler]')
    with_b, with_c = ct.run_study(study, workers=1, calibrate=False).comparisons
    assert within(with_b.log_r, np.log(40 * stats.norm(0, 6**0.5).pdf(4)))
    assert within(with_c.log_r, np.log(40 * stats.norm(0, 2**0.5).pdf(1)))


def test_the_table_ends_in_a_sentence(study):
    outcome = command("run", study, "--workers", 1)
    assert outcome.code == 0
    assert "A and B are in moderate tension under the prior wide" in outcome.out


def test_what_a_likelihood_prints_stays_out_of_the_json(study):
    edit(study.with_name("mine.py"), "def a(p):\n", "print('loading')\ndef a(p):\n    print('called')\n")
    assert command("run", study, "--json", "--workers", 1, "--no-refine").json["runs"]


def test_each_distinct_run_is_made_once_and_reused_only_while_it_holds(study):
    edit(study, "[data]", '[data]\nAlias = "mine.py:a"')
    edit(study, "[sampler]", '[[compare]]\nbetween = ["B", "Alias"]\n[sampler]')

    def run(*options):
        return command("run", study, "--json", "--workers", 1, "--no-refine", *options).json

    first, files = run(), stored()
    assert len(files) == 3
    assert run() == first and stored() == files

    edit(study.with_name("mine.py"), '"offset"], 4)', '"offset"], 3)')
    assert run()["comparisons"][0]["log_s"]["value"] > first["comparisons"][0]["log_s"]["value"] + 0.7
    assert len(stored()) == 5 and files.items() <= stored().items()

    edit(study.with_name("mine.py"), "0.5)})", '0.5)}, where=lambda p: p["offset"] < 0.5)')
    run()
    assert len(stored()) == 7
    run("--nlive", 50)
    assert len(stored()) == 10
    edit(study, "[-20, 20]", "[-21, 20]")
    run()
    assert len(stored()) == 13


def test_another_version_or_a_damaged_file_is_not_reused(study, monkeypatch):
    def run():
        return ct.run_study(study, out="runs", workers=1, refine=False).comparisons[0].log_r

    first = run()
    min(stored("runs")).write_bytes(b"")
    assert run() == first and len(stored("runs")) == 4
    monkeypatch.setattr(ct, "__version__", "99")
    assert run() == first and len(stored("runs")) == 7


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[priors.wide]", "[prior.wide]", "Did you mean 'priors'"),
        ("[priors.wide]", "[priors]", "[priors.default]"),
        ("[priors.wide]", 'model = "LCDM"\n[priors.wide]', "Did you mean 'lcdm'"),
        ("nlive", "n_live", "Did you mean 'nlive'"),
        ("nlive = 100", "nlive = 1", "nlive"),
        ("between", "betwen", "Did you mean 'between'"),
        ("[[compare]]", "[compare]", "two brackets"),
        ('"A", "B"', '"A", "b"', "Did you mean 'B'"),
        ('"A", "B"', '"A", "A"', "independent"),
        ('"mine.py:b"', '"shoes2022"', "Did you mean 'shoes_2022'"),
        ('"mine.py:b"', '"mine.py:B"', "Did you mean 'b'"),
        ('"mine.py:b"', '"mein.py:b"', "Did you mean 'mine.py'"),
        ('"mine.py:b"', '"mine.py"', "mine.py:name"),
        ("x = [", "X = [", "needs 'x'"),
        ("x = [", "ofset = [-1, 1]\nx = [", "Did you mean 'offset'"),
        ("[-20, 20]", "[20, -20]", "low < high"),
        ("[-20, 20]", "[-20]", "[low, high]"),
        ("[-20, 20]", "3", "[low, high]"),
        ("[-20, 20]", "{ normel = [0, 1] }", "Did you mean 'normal'"),
        ("[-20, 20]", "[-20 20]", "line 3"),
        ("[sampler]", '[published.wide]\n"A+C".d = [1, 0.1]\n[sampler]', "unknown run in published"),
        ("x = [", "w0 = [-2, 0]\nx = [", "no dataset or model uses 'w0'"),
        ('"mine.py:b"', '["mine.py:b", "./mine.py:b"]', "given twice"),
        ('"mine.py:b"', '"./mine.py:a"', "given twice"),
        ('"mine.py:b"', '["shoes_2018", "shoes_2022"]', "both hold"),
    ],
)
def test_a_mistake_in_a_study_is_named(study, old, new, message):
    edit(study, old, new)
    outcome = command("run", study, "--workers", 1)
    assert outcome.code == 2 and message in outcome.err and not outcome.out


def test_a_misspelt_study_or_cosmological_parameter_gets_the_nearest_name(study):
    assert "Did you mean 'hubble'" in command("run", "huble").err
    study.write_text(
        '[priors.p]\nombh2 = [0.01, 0.1]\nomch = [0.01, 0.9]\nH0 = [20, 100]\n[data]\nA = "desi_dr2"'
    )
    outcome = command("run", study)
    assert outcome.code == 2 and "'omch2'" in outcome.err


def test_a_users_file_that_raises_is_named_with_its_line(study):
    edit(study.with_name("mine.py"), "threading.Lock()", "1 / 0")
    outcome = command("run", study)
    assert outcome.code == 2 and "mine.py, line 5: ZeroDivisionError" in outcome.err


def test_an_out_that_cannot_be_written_is_refused(study):
    outcome = command("run", study, "--out", study / "runs", "--workers", 1)
    assert outcome.code == 2 and "cannot write" in outcome.err


def test_two_releases_of_one_experiment_are_not_called_independent(study):
    edit(study, "x = [-20, 20]", "H0 = [50, 90]")
    edit(study, "mine.py:a", "shoes_2018")
    edit(study, "mine.py:b", "shoes_2022")
    with pytest.raises(ct.InputError, match="both hold"):
        ct.run_study(study, out="runs")
    assert not stored("runs")


def test_a_likelihood_that_edits_its_argument_changes_no_other(study):
    edit(study.with_name("mine.py"), 'gaussian(p["x"], 0)', 'gaussian(p["x"].__iadd__(1), 1)')
    result = ct.run_study(study, workers=1)
    assert within(result.comparisons[0].log_r, np.log(40 * stats.norm(0, 1.5).pdf(4)))
