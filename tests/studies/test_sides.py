"""`compare` on any mix of chains, published numbers and built-in data."""

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.core.problem import DataRecord, Problem
from cosmotension.runs.info import RunInfo
from cosmotension.studies.sides.published import Published
from tests.command import command

BOX = {"H0": ct.Uniform(20, 100), "omegam": ct.Uniform(0, 1)}


def chain(hubble=68.0, *, others=10, fixed=None, stated=True, seed=0, **extra):
    """Independent draws with H0 = hubble ± 0.8, among other well-measured parameters."""
    white = np.random.default_rng(seed).standard_normal((20_000, 2 + others))
    columns = {"H0": hubble + 0.8 * white[:, 0], "omegam": 0.3 + 0.01 * white[:, 1]}
    columns |= {f"n{i}": white[:, 2 + i] for i in range(others)}
    prior = ct.Prior(BOX | {f"n{i}": ct.Uniform(-9, 9) for i in range(others)})
    info = RunInfo(label="mine", problem=Problem(fixed=fixed or {}))
    info = info.with_prior(stated=prior if stated else None, sampled=tuple(columns))
    columns |= {name: value + 0.1 * white[:, -1] for name, value in extra.items()}
    return ct.WeightedRun(log_l=-0.5 * (white**2).sum(axis=1), samples=columns, info=info)


def codes(comparison):
    return {note.code for note in comparison.warnings}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("H0=73.04+-1.04", (73.04, 1.04, 1.04)),
        ("H0 = 73.04 ± 1.04", (73.04, 1.04, 1.04)),
        ("H0=73.04 +/- 1.04", (73.04, 1.04, 1.04)),
        ("H0=71.6+3.9-3.3", (71.6, 3.3, 3.9)),
        ("H0=71.6 −3.3 +3.9", (71.6, 3.3, 3.9)),
        ("H0=-2.1e-9+-3e-11", (-2.1e-9, 3e-11, 3e-11)),
    ],
)
def test_a_number_as_people_type_it(text, expected):
    assert Published.parse(text) == Published("H0", *expected)


@pytest.mark.parametrize(
    "text", ["H0=73", "H0=73+-0", "H0=73+1", "H0=73+-1+-2", "H0=73,04+-1,04", "h=73+-1", "H1=7+-1"]
)
def test_a_number_that_cannot_be_used_is_refused(text):
    with pytest.raises(ct.InputError):
        ct.compare(chain(), text)


@pytest.mark.parametrize(("value", "method"), [(70.5, "joint"), (74.0, "gaussian")])
def test_a_chain_against_a_number(value, method):
    result = ct.compare(chain(), f"H0={value}+-1")
    assert result.method == method and ("no-joint-run" in codes(result)) == (method == "gaussian")
    assert result.sigma.value == pytest.approx((value - 68) / np.hypot(0.8, 1), abs=0.2)
    assert result.d.value == pytest.approx(1, abs=0.7)


def test_units_order_and_the_nearer_error_of_a_number():
    expected = 6 / np.hypot(0.8, 1)
    assert ct.compare("h=0.74+-0.01", chain()).sigma.value == pytest.approx(expected, abs=0.15)
    assert ct.compare(chain(), "H0=74+1.3-1").sigma.value == pytest.approx(expected, abs=0.15)
    assert ct.compare(chain(), "H0=74+1-1.3").sigma.value == pytest.approx(6 / np.hypot(0.8, 1.3), abs=0.15)
    assert ct.compare("H0=68+-0.8", "H0=74+-1").sigma.value == pytest.approx(expected, abs=0.05)


def test_log_r_from_a_chain_and_a_number():
    spread = np.hypot(0.8, 1)
    log_r = np.log(80 / (spread * np.sqrt(2 * np.pi))) - 0.5 * (2 / spread) ** 2
    assert ct.compare(chain(others=2), "H0=70+-1", evidence=True).log_r.value == pytest.approx(
        log_r, abs=0.05
    )
    assert ct.compare(chain(), "H0=70+-1").log_r is None


def test_a_built_in_measurement_is_its_number():
    for hubble in 67, 71.5:
        built_in, number = (ct.compare(chain(hubble), side) for side in ("shoes_2022", "H0=73.04+-1.04"))
        assert built_in.method == number.method
        assert built_in.sigma.value == pytest.approx(number.sigma.value, abs=0.1)


def test_no_log_r_under_a_prior_that_had_to_be_assumed():
    unstated = chain(71.5, stated=False).with_evidence(ct.Estimate(-40, 0.1))
    assert ct.compare(unstated, "shoes_2022").log_r is None


def test_built_in_data_alone_are_the_study():
    study = ct.run_study("hubble").comparisons[0]
    direct = command("compare", "desi_dr2+bbn", "shoes_2022", "--labels", "DESI,SH0ES", "--json").json
    assert direct["between"] == ["DESI", "SH0ES"]
    assert direct["sigma"]["value"] == pytest.approx(study.sigma.value, abs=0.05)
    assert direct["log_r"]["value"] == pytest.approx(study.log_r.value, abs=0.02)


def test_a_model_that_the_chain_contradicts_is_refused():
    with pytest.raises(ct.InputError, match="lcdm, not w0wa"):
        ct.compare(chain(), "desi_dr2", model="w0wa")
    with pytest.raises(ct.InputError, match="fixes w at"):
        ct.compare(chain(fixed={"w0_fld": -0.9}), "desi_dr2")
    with pytest.raises(ct.InputError, match=r"fixes mnu at 0\.3"):
        ct.compare(chain(fixed={"m_ncdm": 0.1, "N_ncdm": 1, "deg_ncdm": 3}), "desi_dr2")
    with pytest.raises(ct.InputError, match="fixes w at"):
        ct.reweight(chain(fixed={"w0_fld": -0.9}, ombh2=1, omch2=1), add=ct.load_dataset("desi_dr2"))
    with pytest.raises(ct.InputError, match="no built-in model"):
        ct.compare(chain(w=-1, omk=0), "desi_dr2")


def test_a_file_with_a_datasets_name_must_be_told_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ct.write(chain(others=0), "shoes_2022", format="getdist")
    refused = command("compare", "shoes_2022", "H0=74+-1")
    assert refused.code == 2 and "builtin:shoes_2022" in refused.err
    result = command("compare", "./shoes_2022", "builtin:shoes_2022", "--json").json
    assert result["sigma"]["value"] == pytest.approx(5.04 / np.hypot(0.8, 1.04), abs=0.15)


def test_define_through_the_command(tmp_path):
    ct.write(chain(others=0), tmp_path / "mine.h5")
    result = command(
        "compare", tmp_path / "mine.h5", "x=140+-1", "--define", "x=2*H0 + 0*omegam", "--json"
    ).json
    assert result["sigma"]["value"] == pytest.approx(4 / np.hypot(1.6, 1), abs=0.15)


@pytest.mark.parametrize(
    ("side", "sigma"), [("H0=73.04+-1.04", 3.93), ("shoes_2022", 3.93), ("S8=0.759+-0.024", 3.56)]
)
def test_the_real_planck_chain(shared, side, sigma):
    result = ct.compare(shared / "data/chains/getdist/planck18_desy1/Planck18TTTEEE", side)
    assert result.sigma.value == pytest.approx(sigma, abs=0.15)
    assert result.d.value == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("likelihood", "built_in"),
    [("H0.riess2020", "shoes_2022"), ("BBN_prior", "bbn"), ("act_dr6_cmbonly", "planck_act")],
)
def test_a_chain_is_not_compared_with_its_own_data(likelihood, built_in):
    problem = Problem(data=(DataRecord(likelihood),))
    with pytest.raises(ct.InputError, match=f"shares data with {built_in}"):
        ct.compare(chain().with_info(program="cobaya", problem=problem), built_in)
