"""Forms of likelihood, bad input, budgets and the progress bar."""

import io
import re
import sys

import numpy as np
import pytest

import cosmotension as ct
from benchmarks.problems import Problem, gaussian, walls, weak
from benchmarks.sampler_calibration import pulls
from cosmotension.sampling import stages
from tests.sampling.conftest import agrees, cube, fingerprint, peak, peak_log_z


def named_peak(p):
    return peak(np.stack([p["x0"], p["x1"]], axis=-1))


def overwriting(x):
    x -= 0.5
    return -0.5 * ((x / 0.05) ** 2).sum(axis=-1)


class Tensor:
    """As a PyTorch tensor that tracks gradients: NumPy can read it only once it is detached."""

    def __init__(self, values):
        self._values = values

    def detach(self):
        return self

    def cpu(self):
        return self._values


@pytest.mark.parametrize(
    "likelihood, options",
    [
        (peak, {"vectorized": False}),
        (overwriting, {}),
        (lambda x: Tensor(peak(x)), {}),
        (lambda x: peak(x).tolist(), {}),
        (ct.Dataset(named_peak), {}),
        ([ct.Dataset(named_peak, vectorized=False)], {}),
    ],
)
def test_every_form_of_likelihood_gives_the_same_run(likelihood, options):
    expected = ct.sample(peak, cube(2), nlive=100)
    assert fingerprint(ct.sample(likelihood, cube(2), nlive=100, **options)) == fingerprint(expected)


def test_seeds_differ_and_refinement_leaves_the_nested_stage_alone():
    run = ct.sample(peak, cube(2), nlive=100)
    assert fingerprint(ct.sample(peak, cube(2), nlive=100, refine=False)) == fingerprint(run.nested_stage)
    assert ct.sample(peak, cube(2), nlive=100, seed=1).log_l[0] != run.log_l[0]


def test_jax_compiles_for_few_shapes():
    jax = pytest.importorskip("jax")
    shapes = []
    run = ct.sample(jax.jit(lambda x: shapes.append(x.shape) or peak(x)), cube(2), nlive=100)
    assert agrees(run.stats().log_z, peak_log_z(2))
    assert len(shapes) <= 14


def test_datasets_bring_nuisance_parameters_and_check_the_posterior():
    seen = {}
    offset = ct.Dataset(
        lambda p: -0.5 * p["shifted"] ** 2,
        prior=ct.Prior({"b": ct.Normal(0, 1)}, derived={"shifted": lambda p: p["b"] - 1}),
        check=lambda p, weights: seen.update(mean=weights @ p["shifted"]),
    )
    run = ct.sample([ct.Dataset(named_peak), offset], cube(2), nlive=200)
    assert tuple(run.names) == ("x0", "x1", "b", "shifted")
    assert run.prior.sampled == ("x0", "x1", "b")
    np.testing.assert_array_equal(run.samples[:, 3], run.samples[:, 2] - 1)
    assert agrees(run.stats().log_z, peak_log_z(2) - 0.25 - np.log(2) / 2)
    assert seen["mean"] == pytest.approx(-0.5, abs=0.06)


def test_fast_parameters_save_slow_calls():
    problem = Problem(gaussian(4), walls(4), weak(4))

    def slow_calls(fast):
        count = 0

        def log_l(p):
            nonlocal count
            count += 1 + np.count_nonzero(np.diff(p["x3"]))
            return problem.log_l(np.column_stack(list(p.values())))

        run = ct.sample(ct.Dataset(log_l, fast=fast), problem.prior, nlive=200)
        assert np.abs([pulls(run, problem.truth), pulls(run.nested_stage, problem.truth)]).max() < 4
        return count

    assert slow_calls(["x0", *(f"x{i}" for i in range(4, 12))]) < 0.8 * slow_calls([])


def raising(x):
    if np.any(x[:, 0] > 0.99):
        raise ZeroDivisionError("no halo")
    return peak(x)


@pytest.mark.parametrize(
    "likelihood, message",
    [
        (lambda x: np.where(x[:, 0] > 0.99, np.nan, 0), r"returned nan at x0=0\.99\d+, x1="),
        (lambda x: np.where(x[:, 0] > 0.99, np.inf, 0), r"returned inf at x0=0\.99"),
        (raising, r"ZeroDivisionError\('no halo'\) at x0=0\.99"),
        (ct.Dataset(lambda p: p["x0"] * np.nan, name="Mine"), "of Mine returned nan"),
        (ct.Dataset(lambda p: p["X0"]), "Did you mean 'x0'"),
        (lambda x: peak(x).sum(), r"shape \(\d+,\).*vectorized=False"),
        (lambda x: peak(x)[:, None], r"of shape \(\d+, 1\)"),
        (lambda x: peak(x) + 0j, "complex"),
        (lambda x: None, "real number"),
        (lambda x: np.full(len(x), -np.inf), "-inf at 16,000 of 16,000"),
        ([], "a function, a Dataset or a list"),
        ([ct.Dataset(named_peak)] * 2, "twice"),
        (ct.Dataset(named_peak, fast=["x2"]), "unknown fast parameter 'x2'"),
    ],
)
def test_a_bad_likelihood_is_named(likelihood, message):
    with pytest.raises(ct.InputError, match=message):
        ct.sample(likelihood, cube(2))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"nlive": 9}, "nlive must be a whole number from 10"),
        ({"nlive": 10**9}, "to 100,000"),
        ({"nlive": "100"}, "nlive"),
        ({"nprior": 10}, "nprior"),
        ({"seed": None}, "seed"),
        ({"max_calls": 5}, "max_calls"),
        ({"executor": 4}, "Executor"),
        ({"prior": {"x": (0, 1)}}, "must be a Prior"),
        ({"prior": cube(0)}, "has 0 parameters"),
        ({"prior": cube(101)}, "1 to 100"),
        ({"prior": cube(2, where=lambda p: p["x0"] > 2)}, "`where` allows 0 of"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ct.InputError, match=message):
        ct.sample(peak, **{"prior": cube(2)} | options)


def test_a_divergent_likelihood_ends():
    with pytest.raises(ct.InputError, match="diverges"):
        ct.sample(lambda x: -2 * np.log(x[:, 0]), cube(1), nlive=20)


def test_a_posterior_beyond_the_reach_of_a_ppf_is_refused():
    prior = ct.Prior({"a": ct.TruncatedNormal(0, 1, -30, 30)})
    with pytest.raises(ct.InputError, match="'a' lies too far in the tail"):
        ct.sample(lambda x: -0.5 * ((x[:, 0] - 9) / 0.1) ** 2, prior, nlive=50)


def test_a_constant_likelihood_ends_at_once():
    run = ct.sample(lambda x: np.full(len(x), 3.0), cube(3))
    assert len(run) == 1000
    assert run.stats().warnings[0].code == "flat-likelihood"
    assert agrees(run.stats().log_z, 3)
    assert run.stats().d.value == pytest.approx(0, abs=1e-9)


def test_a_small_budget_gives_wide_errors_and_says_so():
    run = ct.sample(
        peak, cube(6), nlive=200, max_calls=10_000
    )  # the nested stage needs 9,000, and gets 8,000
    assert run.info.settings["calls"] < 11_000
    assert run.stats().warnings[0].code == "out-of-calls"
    assert agrees(run.stats().log_z, peak_log_z(6))
    for refine in (True, False):
        with pytest.raises(ct.InputError, match="before the posterior was reached"):
            ct.sample(lambda x: 1e5 * peak(x), cube(6), nlive=200, max_calls=3000, refine=refine)


def test_a_tail_that_refinement_misses_widens_the_error_of_d(monkeypatch):
    assert not ct.sample(peak, cube(2)).stats().warnings
    refine, seen = stages.Refiner.run, {"down_to": -np.inf}

    def blind_to_the_tail(refiner, *arguments):
        seen["down_to"] = -6.5
        return refine(refiner, *arguments)

    monkeypatch.setattr(stages.Refiner, "run", blind_to_the_tail)
    result = ct.sample(lambda x: np.where(peak(x) > seen["down_to"], peak(x), -np.inf), cube(2)).stats()
    assert result.warnings[0].code == "missed-tail"
    assert result.d.value < 1.95
    assert agrees(result.d, 2)


def test_stages_that_disagree_widen_the_errors(monkeypatch):
    nested_sampling = stages.nested_sampling

    def biased(*arguments):
        dead = nested_sampling(*arguments)
        return dead._replace(log_l=dead.log_l - 2, log_l_birth=dead.log_l_birth - 2)

    monkeypatch.setattr(stages, "nested_sampling", biased)
    result = ct.sample(peak, cube(2), nlive=100).stats()
    assert result.warnings[0].code == "stages-disagree"
    assert result.log_z.error == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("terminal, wanted", [(True, True), (True, False), (False, True)])
def test_progress_goes_only_to_a_terminal(monkeypatch, capsys, terminal, wanted):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(sys, "stderr", stream)
    ct.sample(peak, cube(2), nlive=100, progress=wanted)
    assert bool(re.search(r"Refining.* calls", stream.getvalue())) == (terminal and wanted)
    assert capsys.readouterr().out == ""
