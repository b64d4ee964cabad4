"""Other people's chains: a joint run that does not belong is refused, and a sound one is not."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.core.problem import DataRecord
from cosmotension.tension import Gaussian
from tests.tension.problems import Peak, all_runs, compared
from tests.tension.triples import shifted, sound_triple

judged = partial(compared, calibrate=False)
A, B, C = (Gaussian(mean, np.eye(2)) for mean in ([0, 0], [1, 0.5], [-4, 3]))


def chain(gaussian, seed, names="xy", data=(), size=2000):
    theta = np.random.default_rng(seed).multivariate_normal(gaussian.mean, gaussian.covariance, size)
    run = ct.WeightedRun(log_l=gaussian.log_likelihood(theta), samples=theta, names=list(names))
    problem = replace(run.with_prior(sampled=tuple(names)).problem, data=tuple(map(DataRecord, data)))
    return run.with_info(problem=problem, program="cobaya", label=str(seed))


def codes(result):
    return [qualifier.code for qualifier in result.qualifiers]


@pytest.mark.parametrize("seed", range(4))
def test_a_curved_triple_passes_and_a_constant_in_one_log_l_is_refused(seed):
    runs = sound_triple(seed, distance=1.5)
    assert not {"trusted-joint", "unchecked-joint"} & set(codes(judged(runs)))
    runs[seed % 3] = shifted(runs[seed % 3], 3 * (-1) ** seed)
    with pytest.raises(ct.InputError, match="not the sum"):
        judged(runs)


def test_a_trusted_joint_run_gives_its_own_log_s_and_says_so():
    runs = [chain(A, 1), chain(B, 2), chain(A * B, 3)]
    result = judged([*runs[:2], shifted(runs[2], -6)], trust_joint=True)
    assert result.log_s.value == pytest.approx(judged(runs).log_s.value - 6)
    assert codes(result) == ["trusted-joint"]


@pytest.mark.parametrize("joint", [A * C, A * B * C, A], ids=["other pair", "extra", "left out"])
def test_the_joint_run_of_other_data_is_refused(joint):
    with pytest.raises(ct.InputError, match="do not belong"):
        judged([chain(A, 1), chain(B, 2), chain(joint, 3)])


def test_a_misplaced_posterior_is_refused_even_with_the_right_mean_log_l():
    moved = Gaussian([3, 0], (A * B).covariance)
    level = sum(each.log_likelihood(moved.mean) for each in (A, B))
    with pytest.raises(ct.InputError, match="not the product"):
        judged([chain(A, 1), chain(B, 2), shifted(chain(moved, 3), level)])


@pytest.mark.parametrize("order", [(0, 2, 1), (2, 1, 0), (0, 1, 2, None), (2, 0, 1, None)])
def test_a_swapped_or_forgotten_joint_run_is_refused_with_the_order_that_fits(order):
    runs = [chain(A, 1), chain(C, 2), chain(A * C, 3)]
    with pytest.raises(ct.InputError, match="--joint 3"):
        judged([None if i is None else runs[i] for i in order])


def test_a_third_dataset_that_only_resembles_a_joint_run_is_compared():
    similar = Gaussian([0.3, 0.6], 0.55 * np.eye(2))
    assert ct.compare(chain(A, 1), chain(B, 2), chain(similar, 3)).verdict == "consistent"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([["a"], ["b"], ["a", "b", "lensing"]], "also holds lensing"),
        ([["a", "bbn"], ["b"], ["a", "b"]], "lacks bbn"),
        ([["cmb", "a"], ["cmb", "b"], ["cmb", "a", "b"]], "both hold cmb"),
    ],
)
def test_lists_of_likelihoods_name_the_cause(data, cause):
    runs = [
        chain(each, i, data=names) for i, (each, names) in enumerate(zip([A, B, A * B], data, strict=True))
    ]
    with pytest.raises(ct.InputError, match=cause):
        judged(runs)


@pytest.mark.parametrize("data", [[["like"]] * 3, [["a"], ["b"], ["both"]]])
def test_likelihoods_may_have_any_names(data):
    runs = [
        chain(each, i, data=names) for i, (each, names) in enumerate(zip([A, B, A * B], data, strict=True))
    ]
    assert codes(judged(runs)) == []


def test_a_joint_run_with_another_parameter_or_nuisance_prior_is_refused():
    with pytest.raises(ct.InputError, match="samples w"):
        judged([chain(A, 1), chain(B, 2), chain(Gaussian([0, 0, -1], np.eye(3)), 3, "xyw")])
    priors = ct.Normal(0, 10), ct.Normal(0, 10), ct.Normal(6, 0.1)
    runs = [chain(A, 1), chain(B, 2), chain(A * B, 3)]
    with pytest.raises(ct.InputError, match="the prior on y"):
        judged([run.with_prior(stated=ct.Prior({"y": each})) for run, each in zip(runs, priors, strict=True)])


def test_runs_with_no_parameters_are_marked_as_unchecked():
    bare = [ct.WeightedRun(log_l=chain(each, i).log_l) for i, each in enumerate([A, B, A * B])]
    assert codes(judged(bare)) == ["unchecked-joint"]
    with pytest.raises(ct.InputError, match="above the others' best fits"):
        judged([*bare[:2], shifted(bare[2], 10)])


def test_numbered_columns_are_matched_only_where_the_priors_confirm_it():
    box = {"x": (-10, 10), "m": (0, 30), "n": (0, 30)}
    runs = all_runs([Peak(x=(0, 1), m=(5, 1)), Peak(x=(1, 1), n=(20, 1))], box, nlive=200)

    def numbered(run, order):
        samples = np.column_stack([run[name] for name in order if name in run])
        return ct.NestedRun(log_l=run.log_l, log_l_birth=run.log_l_birth, samples=samples)

    assert codes(judged([numbered(run, "mnx") for run in runs])) == ["unchecked-joint"]
    first = [numbered(run, "xmn") for run in runs]
    assert codes(judged(first)) == []
    with pytest.raises(ct.InputError, match="not the sum"):
        judged([*first[:2], shifted(first[2], -3)])


def test_one_name_in_two_units_is_refused_with_the_definition_that_mends_it():
    early, late = chain(Gaussian(67.4, 0.25), 1, ["H0"]), chain(Gaussian(0.73, 1e-4), 2, ["H0"])
    with pytest.raises(ct.InputError, match=r"2:H0=1e2\*H0"):
        ct.compare(early, late)
    assert ct.compare(early, late, define={"2:H0": "1e2*H0"}).sigma.value == pytest.approx(5.01, abs=0.25)


def test_no_sound_public_triple_is_refused_or_left_unchecked(shared):
    """In planck_bao, the first posterior does pile up in a corner of its prior."""
    for name, triple in json.loads((shared / "reference/chains.json").read_text())["triples"].items():
        if "#" not in name:
            runs = [ct.read(shared / "data/chains" / triple[key]) for key in ("A", "B", "AB")]
            assert codes(judged(runs)) == ["prior-edge"] * (name == "planck_bao"), name


def test_runs_may_sample_the_acoustic_angle_in_different_forms():
    def with_angle(run, name, offset):
        columns = {"x": run["x"], name: 1.04 + offset + 1e-3 * run["y"], "H0": 67 + run["y"]}
        return ct.WeightedRun(log_l=run.log_l, samples=columns).with_prior(sampled=("x", name))

    runs = [
        with_angle(chain(A, 1), "theta_s_100", 1e-3),
        with_angle(chain(C, 2), "theta", 0),
        with_angle(chain(A * C, 3), "theta", 0),
    ]
    assert codes(judged(runs)) == []
    with pytest.raises(ct.InputError, match="not the sum"):
        judged([*runs[:2], shifted(runs[2], 4)])


def test_numbered_chains_are_matched_where_log_l_then_adds_up():
    def numbered(seed, *peaks):
        gaussian = Gaussian([mean for mean, _ in peaks], np.diag([variance for _, variance in peaks]))
        return chain(gaussian, seed, [f"p{i}" for i in range(len(peaks))])

    m, n = (5, 1), (20, 4)
    a, b = numbered(1, (0, 1), m), numbered(2, (1, 1), n)
    joint = numbered(3, (0.5, 0.5), n, m)
    level = a.log_l.max() + b.log_l.max() - 0.25 - joint.log_l.max()  # the product's peak is 1/4 lower
    assert codes(judged([a, b, shifted(joint, level)])) == []
    with pytest.raises(ct.InputError, match="not the sum"):
        judged([a, b, shifted(joint, level + 3)])
    shared_last = [numbered(1, m, (0, 1)), numbered(2, n, (1, 1)), numbered(3, m, n, (0.5, 0.5))]
    assert codes(judged([*shared_last[:2], shifted(shared_last[2], level)])) == ["unchecked-joint"]


def test_a_joint_run_in_a_tail_that_no_fit_foresees_is_not_refused():
    def laplace(x):
        return -np.abs(x)

    def narrow(x):
        return -((x - 16) ** 2) / (2 * 0.3**2)

    def drawn(seed, *likelihoods):
        grid = np.linspace(-30, 30, 200_001)
        log_l = sum(each(grid) for each in likelihoods)
        cdf = np.exp(log_l - log_l.max()).cumsum()
        rows = cdf.searchsorted(cdf[-1] * np.random.default_rng(seed).random(3000))
        return ct.WeightedRun(log_l=log_l[rows], samples={"x": grid[rows]}, independent=True)

    a, b, joint = drawn(1, laplace), drawn(2, narrow), drawn(3, laplace, narrow)
    result = judged([a, b, joint])
    assert result.log_s.value == pytest.approx(-15, abs=0.3)
    assert codes(result) == ["unchecked-joint"]
    with pytest.raises(ct.InputError, match="do not belong"):
        judged([a, drawn(4, laplace), joint])


def test_the_estimate_leaves_out_a_parameter_that_one_likelihood_ignores():
    rng = np.random.default_rng(0)
    x, y = rng.normal(1, 1, 5000), 20 * rng.power(3, 5000) - 12  # only its prior shapes y
    ignoring = ct.WeightedRun(log_l=-((x - 1) ** 2) / 2, samples={"x": x, "y": y})
    result = ct.compare(chain(A, 1), ignoring)
    assert result.d.value == pytest.approx(1, abs=0.05)
    assert result.log_s.value == pytest.approx(0.25, abs=0.1)
    top_hat = ct.WeightedRun(log_l=ignoring.log_l, samples={"x": x, "y": rng.uniform(7, 8, 5000)})
    assert ct.compare(chain(A, 1), top_hat).in_tension
