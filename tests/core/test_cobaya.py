import cloudpickle
import numpy as np
import pytest
from scipy import stats

import cosmotension as ct
from cosmotension.core.cobaya_priors import cobaya_distribution
from tests.perfect import within

cobaya = pytest.importorskip("cobaya")


def test_cobayas_priors_stay_out_of_log_l():
    """x has the external prior N(0, 1); y has N(0, 1) cut to y > 0; the data are N(1, 0.5) on x."""
    dataset = ct.cobaya_dataset(
        {
            "likelihood": {"data": "lambda x, y: -2 * (x - 1) ** 2"},
            "prior": {"soft": "lambda x: 7 - x**2 / 2", "hard": "lambda y: 0 if y > 0 else -np.inf"},
            "params": {"x": {"prior": [-5, 5]}, "y": {"prior": {"dist": "norm", "loc": 0, "scale": 1}}},
        }
    )
    assert dataset.prior.distributions["y"] == ct.Normal(0, 1)
    assert cloudpickle.loads(cloudpickle.dumps(dataset)).log_likelihood({"x": 2, "y": 3}) == [-2]
    run = ct.sample(dataset, dataset.prior, nlive=100, refine=False)
    result = run.stats()
    assert within(result.log_z, stats.norm(0, 1.25**0.5).logpdf(1) + np.log(0.5 * (2 * np.pi) ** 0.5))
    assert within(result.mean_log_l, -2 * (0.2**2 + 0.2))
    assert run["y"].min() > 0


def test_parameters_that_no_theory_uses_are_fast():
    class Slow(cobaya.Theory):
        params = {"x": None}  # noqa: RUF012

        def calculate(self, state, want_derived=True, **values):
            state["square"] = values["x"] ** 2

        def get_square(self):
            return self.current_state["square"]

    def log_l(offset, _self):
        return -_self.provider.get_square() - offset

    model = cobaya.get_model(
        {
            "theory": {"slow": Slow},
            "likelihood": {"data": {"external": log_l, "requires": {"square": None}}},
            "params": {"x": {"prior": [0, 4]}, "offset": {"prior": [0, 1]}},
        }
    )
    dataset = ct.cobaya_dataset(model)
    assert dataset.fast == ("offset",)
    assert dataset.log_likelihood({"x": [1, 3], "offset": 0.5}).tolist() == [-1.5, -9.5]


@pytest.mark.parametrize(
    "entry",
    [
        [-1, 2],
        {"min": 3, "max": 4},
        {"loc": 3, "scale": 4},
        {"dist": "norm", "loc": 1, "scale": 2},
        {"dist": "halfnorm", "loc": 1, "scale": 2},
        {"dist": "truncnorm", "loc": 1, "scale": 2, "a": -1, "b": 3},
        {"dist": "truncnorm", "loc": 1, "scale": 2, "min": 0, "max": 3},
        {"dist": "loguniform", "a": 0.1, "b": 10, "scale": 3},
        {"dist": "loguniform", "a": 0.1, "b": 10, "loc": 5},
        {"dist": "beta", "a": 2, "b": 3, "min": 1, "max": 4},
    ],
)
def test_a_prior_is_read_as_cobaya_reads_it(entry):
    u = np.linspace(0.01, 0.99, 9)
    np.testing.assert_allclose(cobaya_distribution(entry).ppf(u), cobaya.tools.get_scipy_1d_pdf(entry).ppf(u))


def gaussian_prior(sd):
    return lambda x: -((x / sd) ** 2) / 2


@pytest.mark.parametrize("code", [gaussian_prior, "lambda x: -((x / {}) ** 2) / 2".format])
@pytest.mark.parametrize(("widths", "variance"), [((1, 2), 0.8), ((1, 1), 1.0)])
def test_priors_under_one_key_multiply_unless_they_are_the_same(code, widths, variance):
    info = {"likelihood": {"data": "lambda x: 0"}, "params": {"x": {"prior": [-5, 5]}}}
    first, second = (ct.cobaya_dataset(info | {"prior": {"soft": code(sd)}}).prior for sd in widths)
    prior = first.extended(second)
    theta = prior.transform(np.random.default_rng(0).random((20_000, len(prior.names))))
    assert theta[prior.allows(theta), 0].var() == pytest.approx(variance, rel=0.1)
