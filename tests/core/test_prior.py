import pickle

import numpy as np
import pytest
from scipy import stats

import cosmotension as ct
from cosmotension.core.dataset import joint_prior
from cosmotension.core.distributions import describe, from_description

PAIRS = [
    (ct.Uniform(-1, 3), stats.uniform(-1, 4)),
    (ct.LogUniform(1e-3, 50), stats.loguniform(1e-3, 50)),
    (ct.Normal(70, 5), stats.norm(70, 5)),
    (ct.TruncatedNormal(1, 2, 0, 9), stats.truncnorm(-0.5, 4, 1, 2)),
    (ct.TruncatedNormal(0, 1, 12, np.inf), stats.truncnorm(12, np.inf)),
    (ct.TruncatedNormal(0, 1, -np.inf, -12), stats.truncnorm(-np.inf, -12)),
]


@pytest.mark.parametrize(("ours", "theirs"), PAIRS)
def test_distributions_match_scipy(ours, theirs):
    u = np.random.default_rng(0).random(200)
    x = np.append(theirs.ppf(u), [-20.0, 60.0])
    assert ours.ppf(u) == pytest.approx(x[:-2], rel=1e-9)
    assert ours.cdf(x) == pytest.approx(theirs.cdf(x), abs=1e-9)
    assert ours.logpdf(x) == pytest.approx(theirs.logpdf(x), abs=1e-9)
    assert from_description(describe(ours)) == ours


def test_any_object_with_a_ppf_is_stored_as_its_quantiles():
    stored = from_description(describe(stats.gamma(3)))
    u = np.linspace(0.01, 0.99, 50)
    assert stored.ppf(u) == pytest.approx(stats.gamma(3).ppf(u), rel=1e-3)
    assert describe(stored) == describe(stats.gamma(3))


@pytest.mark.parametrize(
    "make",
    [
        lambda: ct.Uniform(1, 1),
        lambda: ct.Uniform(0, np.inf),
        lambda: ct.LogUniform(0, 1),
        lambda: ct.Normal(0, -1),
        lambda: ct.Normal(np.nan, 1),
        lambda: ct.TruncatedNormal(0, 1, 2, 1),
        lambda: ct.TruncatedNormal(0, 1, 50, 60),
        lambda: ct.Prior({"x": (0, 1)}),
        lambda: ct.Prior([ct.Uniform(0, 1)]),
        lambda: ct.Prior({"x": ct.Uniform(0, 1)}, where=lambda p: p["x"]).allows(np.zeros((3, 1))),
        lambda: ct.Dataset(3),
    ],
)
def test_improper_input_is_refused(make):
    with pytest.raises(ct.InputError):
        make()


def test_derived_parameters_are_computed_once_and_only_on_demand():
    calls = []
    prior = ct.Prior({"x": ct.Uniform(0, 2)}, derived={"y": lambda p: calls.append(1) or p["x"] ** 2})
    columns = prior.columns(prior.transform(np.array([[0.25], [1.0]])))
    assert list(columns) == ["x"] and not calls
    assert columns["y"].tolist() == columns["y"].tolist() == [0.25, 4] and len(calls) == 1
    assert columns.get("z") is None
    with pytest.raises(ct.InputError, match="Did you mean 'x'") as caught:
        columns["X"]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_joint_prior_has_every_cut_and_lets_the_shared_prior_override():
    a = ct.Dataset(len, prior=ct.Prior({"n": ct.Uniform(0, 1)}, where=lambda p: p["n"] < 0.5))
    b = ct.Dataset(len, prior=ct.Prior({"n": ct.Uniform(0, 2)}))
    shared = ct.Prior({"x": ct.Uniform(0, 1)}, where=lambda p: p["x"] > 0.5)
    points = np.array([[0.6, 0.4], [0.6, 0.6], [0.4, 0.4]])
    assert joint_prior([a], shared).allows(points).tolist() == [True, False, False]
    with pytest.raises(ct.InputError, match="different priors on 'n'"):
        joint_prior([a, b], shared)
    assert joint_prior([a, b], ct.Prior({"n": ct.Normal(0, 1)})).distributions == {"n": ct.Normal(0, 1)}


@pytest.mark.parametrize("vectorized", [True, False])
def test_a_dataset_broadcasts_single_numbers(vectorized):
    dataset = ct.Dataset(lambda p: p["x"] * p["y"], vectorized=vectorized)
    assert dataset.log_likelihood({"x": [1, 2], "y": 3}).tolist() == [3, 6]
    assert dataset.log_likelihood({"x": [1, 2], "y": [[3], [4]]}).tolist() == [[3, 6], [4, 8]]
    with pytest.raises(ct.InputError, match=r"'y': \(3,\)"):
        dataset.log_likelihood({"x": [1, 2], "y": [3, 4, 5]})
