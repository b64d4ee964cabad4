"""What a run records of its problem, and what the records can tell about several runs."""

import pytest

import cosmotension as ct
from cosmotension.core.likelihood import Likelihood
from cosmotension.core.same_data import DataMatch, match_data

BOX = {"x": ct.Uniform(-5, 5), "y": ct.Uniform(0, 9)}


def peak(parameter, mean, **options):
    return ct.Dataset(lambda p: -0.5 * (p[parameter] - mean) ** 2, **options)


def problem(data, distributions=BOX, **options):
    return Likelihood(data, ct.Prior(distributions, **options)).problem()


def match(parts, whole):
    return match_data(parts, whole, "the joint run", "the others")


A, B, C = peak("x", 0, name="a"), peak("x", 1, name="b"), peak("y", 2, name="c")


def test_it_records_which_parameters_nothing_read():
    assert problem(A).unread == ("y",)
    assert problem([A, C]).unread == ()
    assert problem(A, where=lambda p: p["x"] < p["y"]).unread == ()
    assert problem(peak("z", 0), derived={"z": lambda p: p["y"] / 2}).unread == ("x",)
    assert problem(lambda theta: theta[:, 0]).unread == ()


def test_data_are_known_by_their_values_whatever_their_names_and_order():
    again = peak("x", 0, name="another name")
    reordered = dict(reversed(BOX.items()))
    assert match([problem(A), problem([B, C])], problem([C, again, B], reordered)) == DataMatch(certain=True)


def test_one_function_for_the_joint_run_matches_as_a_sum():
    parts = [problem(A), problem(B)]
    assert match(parts, problem(lambda t: -0.5 * t[:, 0] ** 2 - 0.5 * (t[:, 0] - 1) ** 2)).certain
    assert match(parts, problem(lambda t: 0.3 - 0.5 * t[:, 0] ** 2 - 0.5 * (t[:, 0] - 1) ** 2)).difference


def test_a_dataset_left_out_added_or_changed_is_named():
    assert "lacks c" in match([problem([A, C]), problem(B)], problem([A, B])).difference
    assert "holds c" in match([problem(A), problem(B)], problem([A, B, C])).difference
    assert "newer" in match([problem(A), problem(B)], problem([A, peak("x", 1.1, name="newer")])).difference


def test_under_another_prior_only_keys_can_tell():
    narrow = BOX | {"x": ct.Uniform(-4, 4)}
    assert match([problem(A), problem(B)], problem([A, C], narrow)) == DataMatch()
    a, b, c = (peak("x", i, key=key) for i, key in enumerate("abc"))
    assert match([problem(a), problem(b)], problem([a, b], narrow)).certain
    assert match([problem(a), problem(b)], problem([a, c], narrow)).difference


@pytest.mark.parametrize(
    "pair",
    [
        (A, A),
        (A, ct.Dataset(A.function, name="again")),
        (peak("x", 0, key="k"), peak("x", 0, key="k")),
        (peak("x", 0, overlaps=["one sky"]), peak("x", 1, overlaps="one sky")),
    ],
)
def test_data_are_never_counted_twice(pair):
    with pytest.raises(ct.InputError, match="twice"):
        ct.sample(list(pair), ct.Prior(BOX))


def test_cuts_are_known_by_what_they_allow():
    below, same, above = (
        problem(A, where=cut).prior
        for cut in (lambda p: p["x"] < 0, lambda p: -p["x"] > 0, lambda p: p["x"] > 0)
    )
    assert below.difference(same) is None
    assert below.difference(above) and below.difference(problem(A).prior)
    on_nuisance = problem(A, BOX | {"n": ct.Uniform(0, 1)}, where=lambda p: p["n"] < 0.5).prior
    assert on_nuisance.difference(problem(A).prior) is None


def test_the_key_follows_the_data_the_theory_and_the_prior():
    keys = [
        problem(A).key,
        problem(B).key,
        problem(peak("x", 0, name="a", theory="camb")).key,
        problem(A, BOX | {"y": ct.Uniform(0, 8)}).key,
        problem(A, where=lambda p: p["x"] < 0).key,
    ]
    assert len(set(keys)) == len(keys) and problem(A).key == keys[0]
