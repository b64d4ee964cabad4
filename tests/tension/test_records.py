"""What our own runs record stops a verdict on runs that do not belong together."""

from dataclasses import replace

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.core.prior import ModelRecord
from cosmotension.core.problem import DataRecord
from tests.tension.problems import Grid, Peak, compared

PRIOR = ct.Prior({"x": ct.Uniform(-10, 10)})
A, B, C = (ct.Dataset(Peak(x=(mean, 1)), name=name) for name, mean in {"a": 0, "b": 4, "c": 1}.items())


def sampled(*groups, prior=PRIOR):
    return [ct.sample(data, prior, nlive=100, refine=False, seed=i) for i, data in enumerate(groups)]


def recording(run, **changes):
    return run.with_info(problem=replace(run.problem, **changes))


def codes(result):
    return [qualifier.code for qualifier in result.qualifiers]


@pytest.mark.parametrize(
    "groups",
    [
        ([A, C], B, [A, B]),
        (A, B, [A, B, C]),
        (A, B, [A, C]),
        ([A, C], [B, C], [A, B, C]),
        (A, [A, B], B),
        (A, [A, B]),
    ],
    ids=["left out", "extra", "another pair", "on both sides", "swapped", "forgotten"],
)
def test_a_joint_run_of_other_data_is_refused_unless_it_is_trusted(groups):
    runs = sampled(*groups)
    with pytest.raises(ct.InputError, match=r"do not belong together|order that fits"):
        compared(runs)
    assert "trusted-joint" in codes(compared(runs, trust_joint=True))


def test_a_joint_likelihood_may_be_one_function():
    both = ct.Dataset(lambda p: A.function(p) + B.function(p))
    assert codes(compared(sampled(A, B, both))) == []


def test_overlapping_observations_are_refused_with_no_joint_run_too():
    runs = [
        recording(run, data=(DataRecord(str(i), overlaps=("LRG",)),)) for i, run in enumerate(sampled(A, B))
    ]
    with pytest.raises(ct.InputError, match="both hold LRG"):
        ct.compare(*runs)


def test_runs_of_different_models_are_refused():
    (flat,) = sampled(A, prior=replace(PRIOR, model=ModelRecord("lcdm", ("x",), {"w": -1})))
    with_w = ct.Dataset(Peak(x=(0, 1), w=(-1, 0.1)), prior=ct.Prior({"w": ct.Uniform(-2, 0)}))
    with pytest.raises(ct.InputError, match="w free"):
        ct.compare(flat, *sampled(with_w))


def test_a_parameter_that_nothing_reads_is_refused_unless_it_is_the_models():
    prior = ct.Prior({**PRIOR.distributions, "w0": ct.Uniform(-2, 0)})
    with pytest.raises(ct.InputError, match="none of the data depend on it"):
        compared(sampled(A, B, [A, B], prior=prior))
    of_model = replace(prior, model=ModelRecord("mine", prior.names))
    assert compared(sampled(A, B, [A, B], prior=of_model)).in_tension


@pytest.mark.parametrize(
    ("name", "limits", "second", "pressed"),
    [
        ("H0", (60, 70), (73, 1), True),
        ("H0", (60, 80), (73, 1), False),
        ("H0", (60, 70), (69.5, 1), False),
        ("H0", (60, 70), (80, 20), False),
        ("mnu", (0, 100), (-3, 1), False),
        ("omk", (0, 100), (-3, 1), True),
    ],
)
def test_the_sentence_says_when_a_chosen_edge_of_the_prior_decides(name, limits, second, pressed):
    first = Peak(**{name: (68.5 if name == "H0" else 2, 0.6)})
    runs = Grid(ct.Prior({name: ct.Uniform(*limits)}), first, Peak(**{name: second}), cells=20_000).runs(4000)
    result = compared(runs)
    assert ("prior-edge" in codes(result)) == pressed
    assert all(qualifier.text in result.sentence for qualifier in result.qualifiers)


@pytest.mark.parametrize(("peak", "pressed"), [(-1.5, True), (0.7, False), (1.5, False), (4.5, True)])
def test_a_log_uniform_parameter_is_judged_in_its_logarithm(peak, pressed):
    def log_normal(mean, sd):
        return lambda p: -(((np.log(p["c"]) - mean) / sd) ** 2) / 2

    prior = ct.Prior({"c": ct.LogUniform(1, 20)})
    runs = Grid(prior, log_normal(1.5, 0.2), log_normal(peak, 0.9), cells=20_000).runs(4000)
    assert ("prior-edge" in codes(compared(runs, calibrate=False))) == pressed


def test_a_posterior_that_only_the_priors_volume_piles_at_an_edge_is_not_pressed():
    def funnel(p):
        return -((p["n"] / np.exp(3 * p["x"] - 6)) ** 2) / 2

    prior = ct.Prior({"x": ct.Uniform(0.5, 2), "n": ct.Uniform(-4, 4)})
    runs = Grid(prior, funnel, Peak(x=(1.7, 0.05)), cells=250_000).runs(4000)
    assert "prior-edge" not in codes(compared(runs, calibrate=False))
