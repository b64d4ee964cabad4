"""Studies over models and groups, on likelihoods whose answers have closed forms."""

import pickle
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import cosmotension as ct
from cosmotension.report import latex_table
from cosmotension.studies.builtin_runs import stored_run
from cosmotension.studies.grid import build_grid
from cosmotension.studies.study import load_study
from tests.command import command
from tests.perfect import within
from tests.studies.conftest import edit

# In wcdm the first two measure H0 + 20 (w + 1) and H0, so they can always be reconciled.
LIKELIHOODS = """
def early(p):
    return -0.5 * (p["H0"] + 20 * (p["w"] + 1) - 66) ** 2

def late(p):
    return -0.5 * (p["H0"] - 72) ** 2

def broken(p):
    if p.size > 40 and "w" in p.sampled:
        raise ValueError("no such universe")
    return -0.5 * (p["H0"] + 0 * p["w"] - 71) ** 2

for mean in 0, 1, 5, 10, 30:
    globals()[f"at_{mean}"] = lambda p, mean=mean: -0.5 * (p["x"] - mean) ** 2
weak = lambda p: -0.5 * ((p["x"] - 2.5) / 30) ** 2
below = lambda p: -0.5 * (p["x"] + 4.0) ** 2
above = lambda p: -0.5 * (p["x"] - 4.5) ** 2
slightly = lambda p: -0.5 * (p["x"] - 2.45) ** 2
nought = lambda p: -0.5 * (p["x"] - 1e-3) ** 2
nil = lambda p: -0.5 * (p["x"] + 1e-3) ** 2
zero = lambda p: -0.5 * p["x"] ** 2
"""
STUDY = """
models = ["lcdm", "wcdm"]
[priors.default]
w = [-2, 0]
[data]
Early = "mine.py:early"
Late = "mine.py:late"
[[compare]]
between = ["Early", "Late"]
[sampler]
nlive = 100
"""


def written(folder, text=STUDY):
    (folder / "mine.py").write_text(LIKELIHOODS)
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


def run(study, **options):
    return ct.run_study(study, **{"out": study.with_name("runs"), "workers": 1} | options)


@pytest.fixture(scope="module")
def two_models(tmp_path_factory):
    study = written(tmp_path_factory.mktemp("models"))
    return study, run(study)


def test_bayes_factors_and_best_fits_have_their_closed_forms(two_models):
    found = {each.data: each for each in two_models[1].models}
    joint = found["Early", "Late"]
    # Savage and Dickey: the prior's density at w = −1, over the posterior's, which is N(−1.3, √2 / 20).
    assert within(joint.log_b, np.log(0.5) - stats.norm(-1.3, 2**0.5 / 20).logpdf(-1))
    assert joint.delta_chi2 == pytest.approx(-18, abs=0.01)
    # ⟨log L⟩ goes from −9 − 1/2 to −1.
    assert within(joint.occam_penalty, 8.5 - joint.log_b.value)
    assert (joint.model, joint.against, joint.prior) == ("wcdm", "lcdm", "default")
    assert (found["Late",].log_b, found["Late",].delta_chi2) == (ct.Estimate(0, 0), 0)


def test_a_run_that_two_models_share_is_made_once(two_models):
    study, result = two_models
    assert len(result.runs) == 6 and len(list(study.with_name("runs").glob("*.h5"))) == 5
    assert [each.run.problem.model.name for each in result.runs] == ["lcdm"] * 3 + ["wcdm"] * 3
    assert [each.model for each in result.comparisons] == ["lcdm", "wcdm"]
    assert result.comparisons[0].sigma.value == pytest.approx(6 / 2**0.5, abs=0.1)


def test_every_output_has_both_tables(two_models):
    study, result = two_models
    arguments = "run", study, "--out", study.with_name("runs"), "--workers", 1
    document = command(*arguments, "--json").json
    assert {"data", "prior", "model", "against", "log_b", "delta_chi2"} <= set(document["models"][0])
    assert [each["model"] for each in document["comparisons"]] == ["lcdm", "wcdm"]
    log_b = result.models[-1].log_b
    assert repr(log_b) in command(*arguments).out
    assert repr(log_b).replace("±", r"\pm") in latex_table(result)


def test_runs_that_are_let_go_are_read_again(two_models, monkeypatch):
    study, held = two_models
    monkeypatch.setattr("cosmotension.studies.tuning.HELD_BYTES", 0)
    result = run(study)
    first = weakref.ref(result.runs[0].run)
    assert result.runs[1].run is not None and first() is None
    for ours, theirs in zip(result.comparisons, held.comparisons, strict=True):
        assert ours.log_s == theirs.log_s and ours.location.shifts == theirs.location.shifts


def test_a_failed_run_costs_only_what_needs_it(tmp_path):
    study = written(tmp_path, STUDY.replace("mine.py:late", "mine.py:broken"))
    outcome = command("run", study, "--out", tmp_path / "runs", "--workers", 1, "--no-refine")
    assert outcome.code == 2 and "no such universe" in outcome.err and "Early vs Late" in outcome.out
    assert "tension in lcdm" in outcome.out  # and not in every model
    result = run(study, refine=False)
    assert [each.model for each in result.comparisons] == ["lcdm"]
    assert [each.data for each in result.models] == [("Early",)]
    assert [each.model for each in result.failures] == ["wcdm", "wcdm"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"wcdm"]', '"wdcm"]', "Did you mean 'wcdm'"),
        ('"wcdm"]', '"lcdm"]', "twice"),
        ("w = [", "wa = [-1, 1]\nw = [", "fixes 'wa'"),
        ("w = [", "Omega_k = [-1, 1]\nw = [", "'omk'"),
        ("between", 'among = ["Early", "Late"]\nbetween', "either"),
        ("nlive = 100", 'method = "importanse"', "Did you mean 'importance'"),
    ],
)
def test_a_mistake_is_refused_before_any_sampling(tmp_path, old, new, message):
    study = written(tmp_path)
    edit(study, old, new)
    outcome = command("run", study, "--out", tmp_path / "runs")
    assert outcome.code == 2 and message in outcome.err and not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("names", "odd"),
    [
        (["at_0", "at_1", "zero", "at_5"], "at_5"),
        (["at_0", "at_1", "weak"], None),  # no tension
        (["at_0", "at_5", "weak"], None),  # either of two
        (["at_0", "at_10", "at_30"], None),  # no two agree
        (["below", "zero", "above"], None),  # 2.8σ and 3.2σ from the middle one are much alike
        (["zero", "nought", "nil", "slightly"], None),  # 2.1σ is usual in the worst of 11 comparisons
    ],
)
def test_the_odd_one_out(tmp_path, names, odd):
    data = "".join(f'{name} = "mine.py:{name}"\n' for name in names)
    study = written(tmp_path, f"[priors.p]\nx = [-200, 200]\n[data]\n{data}[[compare]]\namong = {names}")
    edit(study, "[data]", '[sampler]\nmethod = "importance"\n[data]')
    result = run(study)
    size = len(names)
    assert len(result.comparisons) == size * (size - 1) // 2 + size + 1
    assert [each.odd_one_out for each in result.groups] == [odd]
    if odd:  # 5 ± 1 against 1/3 ± 1/√3
        (against_rest,) = (x for x in result.comparisons if x.between == (odd, "at_0+at_1+zero"))
        assert against_rest.sigma.value == pytest.approx((14 / 3) / (4 / 3) ** 0.5, abs=0.25)


def test_a_cut_that_ties_parameters_is_in_every_run_that_samples_one(tmp_path):
    """The cut on tau changes the prior on H0, so SH0ES alone must have it too. Alens is Planck's alone."""
    code = 'def cmb(p):\n    return -p["tau"] - p["omegam"] - p["Alens"]\n'
    study = written(tmp_path, STUDY.replace("wcdm", "alens").replace("w = [-2, 0]", ""))
    (tmp_path / "mine.py").write_text(code)
    edit(study, "mine.py:early", "mine.py:cmb")
    edit(study, "mine.py:late", "shoes_2022")
    jobs = {(job.label, job.setting.model): job for job in build_grid(load_study(study), 0, {}).jobs}
    assert set(jobs["Late", "lcdm"].prior.names) == {"ombh2", "omch2", "H0", "tau"}
    assert jobs["Late", "lcdm"].key == jobs["Late", "alens"].key
    assert "Alens" in jobs["Early", "alens"].prior.names


def test_built_in_data_may_be_joined_by_a_plus(tmp_path):
    study = load_study(written(tmp_path, '[data]\nDESI = "desi_dr2 + bbn"'))
    assert study.file.data == {"DESI": ["desi_dr2", "bbn"]}


def test_another_codes_name_in_a_likelihood_points_to_the_models(tmp_path):
    study = written(tmp_path)
    edit(tmp_path / "mine.py", 'p["H0"] - 72', 'p["hubble"] - 72')
    with pytest.raises(ct.InputError, match="knows that quantity as 'H0'"):
        run(study)


def test_built_in_data_need_no_prior_and_are_stored(tmp_path):
    sides = ["bbn"], ["shoes_2022"], ["bbn", "shoes_2022"]
    *separate, joint = (stored_run(names, alongside=sides[2], folder=tmp_path) for names in sides)
    assert within(separate[1].stats().log_z, np.log(1.04 * (2 * np.pi) ** 0.5 / 80))
    assert within(joint.stats().log_z, sum(each.stats().log_z.value for each in separate))
    files = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.h5")}
    again = stored_run(["shoes_2022"], "w0wa", folder=tmp_path)
    assert again.problem.model.name == "w0wa" and files[Path(again.info.source)]
    assert len(pickle.loads(pickle.dumps(again))) == len(separate[1])
    with pytest.raises(ct.InputError, match="both hold"):
        stored_run(["shoes_2022"], alongside=["shoes_2018"], folder=tmp_path)


def test_importance_runs_start_from_what_is_known(tmp_path, monkeypatch):
    from cosmotension.sampling import sample as module

    def sample(datasets, prior, *, start, **options):
        starts[tuple(each.theory for each in datasets)] = [ct.read(path).problem.data for path in start or ()]
        return real(datasets, prior, start=start, **options)

    real, starts = module.sample, {}
    monkeypatch.setattr(module, "sample", sample)
    study = written(tmp_path, f"exact = true\n{STUDY}".replace(', "wcdm"', "").replace("w = [-2, 0]", ""))
    edit(study, "nlive = 100", 'method = "importance"')
    edit(study, "mine.py:late", "shoes_2022")
    (comparison,) = run(study, calibrate=False).comparisons
    assert comparison.sigma.value == pytest.approx(7.04 / np.hypot(1, 1.04), abs=0.2)
    assert [data.theory for (data,) in starts["camb",]] == [ct.load_dataset("shoes_2022").theory]
    assert [data.name for (data,) in starts["", "camb"]] == ["early", "shoes_2022"]


def test_desi_and_union3_prefer_dark_energy_as_published(shared):
    """Δχ² is DESI's (arXiv:2503.14738), and log B is by quadrature."""
    study = load_study("dark-energy")
    file = study.file.model_copy(update={"compare": study.file.compare[1:2]})
    part = replace(study, file=file, models=study.models[::2])
    desi, _, both = ct.run_study(part, nlive=300, workers=1, calibrate=False).models
    assert (desi.delta_chi2, both.delta_chi2) == pytest.approx((-4.7, -10.1), abs=0.1)
    assert (desi.log_b.value, both.log_b.value) == pytest.approx((-1.23, 0.60), abs=0.06)
