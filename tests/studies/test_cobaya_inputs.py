"""Cobaya's input files as a study's data."""

import numpy as np
import pytest
from scipy import stats

import cosmotension as ct
from tests.command import command
from tests.perfect import within
from tests.studies.conftest import edit

pytest.importorskip("cobaya")

EARLY = r"""
likelihood:
  early:
    external: "lambda H0, shift: (-0.5 * ((H0 + shift - 67) / 1.0) ** 2, {'seen': H0 + shift})"
    output_params: [seen]
params:
  H0: {prior: {min: 50, max: 90}, latex: H_0}
  shift: {prior: {dist: norm, loc: 0, scale: 0.5}, latex: \delta}
  seen: {latex: 'H_\mathrm{seen}'}
sampler: {mcmc: {Rminus1_stop: 0.01}}
output: chains/early
"""
LATE = """
likelihood:
  late: "lambda H0, mnu: -0.5 * ((H0 - 71) / 1.0) ** 2"
params:
  H0: {prior: {min: 50, max: 90}}
  mnu: 0.06
  h: {derived: "lambda H0: H0 / 100", latex: h}
"""
STUDY = """
[data]
Early = "early.yaml"
Late = "late.yaml"
[[compare]]
between = ["Early", "Late"]
[sampler]
method = "importance"
"""


@pytest.fixture
def study(tmp_path):
    for name, text in {"early.yaml": EARLY, "late.yaml": LATE, "study.toml": STUDY}.items():
        (tmp_path / name).write_text(text)
    return tmp_path / "study.toml"


def run(study):
    return ct.run_study(study, out=study.with_name("runs"), workers=1)


def test_two_inputs_need_no_python_and_no_prior(study):
    result = run(study)
    assert within(result.comparisons[0].log_r, np.log(40 * stats.norm(0, 1.5).pdf(4)))
    joint = result.comparisons[0].joint
    assert np.allclose(joint["seen"], joint["H0"] + joint["shift"])
    assert np.allclose(joint["h"], joint["H0"] / 100)
    assert joint.info.labels == {"H0": "H_0", "shift": r"\delta", "seen": r"H_\mathrm{seen}", "h": "h"}

    edit(study.with_name("late.yaml"), "H0 / 100", "H0 / 50")
    again = run(study)
    assert np.allclose(again.runs[1].run["h"], again.runs[1].run["H0"] / 50)
    assert again.runs[0].file == result.runs[0].file


def test_an_input_cannot_fix_another_value_than_the_models(study):
    edit(study, "[data]", 'model = "lcdm"\n[data]')
    edit(study.with_name("late.yaml"), "0.06", "0.3")
    with pytest.raises(ct.InputError, match=r"late fixes 'mnu' at 0\.3"):
        run(study)


@pytest.mark.parametrize(
    ("models", "name", "message"),
    [
        ("", "w", "samples 'w'.*theory code of late"),
        ("", "omegam", "samples 'omegam'.*theory code of late"),
        ('models = ["lcdm", "wcdm"]', "shift", "wcdm varies 'w', which late does not sample"),
    ],
)
def test_camb_cannot_ignore_a_parameter_of_its_run_or_its_model(study, models, name, message):
    pytest.importorskip("camb")
    like = '{external: "lambda _self: -_self.provider.get_Hubble(1)[0]", requires: {Hubble: {z: [1]}}}'
    params = "{H0: {prior: {min: 50, max: 90}}, ombh2: 0.022, omch2: 0.12}"
    text = f"theory: {{camb: }}\nlikelihood: {{late: {like}}}\nparams: {params}"
    study.with_name("late.yaml").write_text(text)
    edit(study.with_name("early.yaml"), "shift", name)
    edit(study, "[data]", f"{models}\n[data]")
    with pytest.raises(ct.InputError, match=message):
        run(study)


def test_a_built_in_dataset_takes_its_prior_from_the_input(study):
    edit(study, "late.yaml", "shoes_2022")
    expected = np.log(40 * stats.norm(0, np.hypot(1.25**0.5, 1.04)).pdf(73.04 - 67))
    assert within(run(study).comparisons[0].log_r, expected)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("late.yaml", "max: 90", "max: 80", "different priors on 'H0'"),
        ("late.yaml", "mnu", "shift", "late fixes 'shift'"),
        ("late.yaml", "  h:", "  shift:", "late derives 'shift'"),
        ("late.yaml", "H0", "hubble", "names for H0"),
        ("late.yaml", "params:", "parms:", "late.yaml"),
        ("study.toml", "late.yaml", "./early.yaml", "given twice"),
        ("study.toml", "late.yaml", "lat.yaml", "Did you mean 'late.yaml'"),
    ],
)
def test_inputs_that_do_not_share_a_model_are_refused(study, file, old, new, message):
    edit(study.with_name(file), old, new)
    outcome = command("run", study, "--out", study.with_name("runs"))
    assert outcome.code == 2 and message in outcome.err
