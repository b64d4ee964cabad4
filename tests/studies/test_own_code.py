"""Users' own likelihoods: their priors, their faults, their neighbours and their edits."""

from pathlib import Path

import loky
import numpy as np
import pytest
from scipy import stats

import cosmotension as ct
from tests.command import command
from tests.perfect import within
from tests.studies.conftest import edit

B_PRIOR = "ct.Normal(0, 0.5)})"
A_BODY = 'gaussian(p["x"], 0)'


def run(study, **options):
    return ct.run_study(study, **{"out": "runs", "workers": 1, "refine": False} | options)


def give_b(study, option):
    edit(study.with_name("mine.py"), B_PRIOR, f"{B_PRIOR[:-1]}, {option})")


def give_a(study, option):
    with study.with_name("mine.py").open("a") as file:
        file.write(f"a = ct.Dataset(a, prior=ct.Prior({{}}, {option}))\n")


@pytest.mark.parametrize("cut", ['p["x"] > 0', 'p["x"] + p["offset"] > 0'])
def test_a_cut_on_a_parameter_that_another_dataset_uses_is_refused(study, cut):
    give_b(study, f"where=lambda p: {cut}")
    with pytest.raises(ct.InputError, match="cuts 'x', which A uses uncut"):
        run(study)


def test_the_same_cut_in_every_dataset_is_a_shared_prior(study):
    for give in give_a, give_b:
        give(study, 'where=lambda p: p["x"] > -10')
    assert within(run(study, refine=True).comparisons[0].log_r, np.log(30 * stats.norm(0, 1.5).pdf(4)))


def test_a_cut_on_a_listed_parameter_that_no_other_dataset_uses_is_not_refused(study):
    edit(study, "[data]", "y = [-1, 1]\n[data]")
    give_b(study, 'where=lambda p: p["y"] > 0')
    # Together, each residual has mean 4 / 2.25 and variance 1 - 1 / 2.25. Alone, each ⟨log L⟩ is -1/2.
    assert within(run(study, refine=True).comparisons[0].log_s, 1 / 2.25 - (4 / 2.25) ** 2)


def test_a_likelihood_that_picks_up_anothers_nuisance_parameter_is_refused(study):
    edit(study.with_name("mine.py"), A_BODY, 'gaussian(p["x"] + p.get("offset", 0), 0)')
    with pytest.raises(ct.InputError, match=r"log L of a in A\+B is not"):
        run(study)


@pytest.mark.parametrize("name", ["offset", "s"])
def test_one_name_with_two_definitions_is_refused(study, name):
    give_a(study, f'derived={{"{name}": lambda p: 2 * p["x"]}}')
    give_b(study, 'derived={"s": lambda p: 3 * p["x"]}')
    with pytest.raises(ct.InputError, match=f"define '{name}' in different ways"):
        run(study)


def test_a_datasets_prior_cannot_cut_a_derived_parameter_loose():
    shared = ct.Prior({"x": ct.Normal(0, 1)}, derived={"h": lambda p: 2 * p["x"]})
    ladder = ct.Dataset(lambda p: stats.norm.logpdf(p["h"], 3), prior=ct.Prior({"h": ct.Uniform(-50, 50)}))
    result = ct.sample(ladder, shared, nlive=100, refine=False).stats()
    assert within(result.log_z, stats.norm(0, 5**0.5).logpdf(3))


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / 0", "mine.py, line 13: the likelihood of a raised ZeroDivisionError"),
        ('__import__("sys").exit()', "mine.py, line 13: it called exit"),
        ("[1, 2, 3]", "one real number"),
    ],
)
def test_a_faulty_likelihood_is_named_with_its_line(study, stored, body, message):
    if stored:
        run(study, nlive=20)
    edit(study.with_name("mine.py"), A_BODY, body)
    outcome = command("run", study, "--out", "runs", "--workers", 1, "--no-refine", "--nlive", 20)
    assert outcome.code == 2 and message in outcome.err and outcome.err.count("mine.py") <= 1


@pytest.mark.parametrize("option", ["where=lambda p: 1 / 0", 'derived={"s": lambda p: 1 / 0}'])
def test_a_faulty_cut_or_derived_parameter_is_named_with_its_line(study, option):
    give_b(study, option)
    with pytest.raises(ct.InputError, match=r"mine.py, line 15: .* raised ZeroDivisionError"):
        run(study, nlive=20)


def test_an_edit_to_a_small_part_of_the_posterior_is_not_missed(study):
    before = run(study).runs[0].run
    edit(study.with_name("mine.py"), A_BODY, f'{A_BODY} - 9 * (abs(p["x"] - 2.3) < 0.1)')
    assert not np.array_equal(run(study).runs[0].run.log_l, before.log_l)


def test_nor_is_one_between_a_failure_and_its_resumption(study):
    edit(study, 'between = ["A", "B"]', "")
    edit(study, "[[compare]]", "")
    edit(study, 'B = "mine.py:b"', "")
    give_a(study, "")
    edit(study.with_name("mine.py"), "Prior({}, ))", "Prior({}), check=lambda *posterior: 1 / 0)")
    with pytest.raises(ZeroDivisionError):
        run(study)
    edit(study.with_name("mine.py"), "1 / 0", "None")
    # Too slight to change the points asked for, and away from the worst ones, which the checkpoint tries.
    edit(study.with_name("mine.py"), A_BODY, f'{A_BODY} - 0.05 * (abs(abs(p["x"]) - 17.5) < 0.5)')
    assert np.array_equal(run(study).runs[0].run.log_l, run(study, out="afresh").runs[0].run.log_l)
    assert {".stale", ".old1"} & {path.suffix for path in Path("runs").iterdir()}  # whichever check saw it


def mean_of_a(study, **options):
    return run(study, **options).runs[0].parameters["x"].mean


def test_each_study_gets_its_own_neighbours_as_they_are_now(study):
    edit(study.with_name("mine.py"), A_BODY, 'gaussian(p["x"], __import__("next_door").MEAN)')
    other = study.parent.with_name("other") / study.name
    other.parent.mkdir()
    for name in "mine.py", study.name:
        other.with_name(name).write_text(study.with_name(name).read_text())
    for each, mean in (study, 0), (other, 3), (study, -3), (other, 3):
        each.with_name("next_door.py").write_text(f"MEAN = {mean}")
        assert mean_of_a(each) == pytest.approx(mean, abs=0.4)


def test_workers_that_outlive_an_edit_see_it(study):
    with loky.ProcessPoolExecutor(1) as pool:
        assert mean_of_a(study, executor=pool) == pytest.approx(0, abs=0.4)
        edit(study.with_name("mine.py"), A_BODY, 'gaussian(p["x"], 3)')
        assert mean_of_a(study, executor=pool) == pytest.approx(3, abs=0.4)
