"""The proposal's density must be exactly that of its draws, and the moves must keep their target."""

import numpy as np
import pytest
from scipy import stats

from cosmotension.sampling.bridge import Batch, Bridge, Cycle, Reservoir, strata
from cosmotension.sampling.chains import Chains
from cosmotension.sampling.proposal.density import fit_proposal
from cosmotension.sampling.proposal.radial import Radial
from cosmotension.sampling.space import Space
from cosmotension.sampling.target import Target
from tests.sampling.conftest import cube, peak, peak_log_z


def awkward(rng, n=3000):
    """Two modes, a parabola, a funnel, skew and a free coordinate."""
    a = rng.normal(0, 1, n)
    columns = [
        0.5 + 0.05 * a,
        0.3 + 0.02 * a**2 + rng.normal(0, 0.004, n),
        0.5 + rng.normal(0, 0.01 * np.exp(a / 2)),
        0.2 + rng.gamma(3, 0.02, n),
        rng.choice([0.3, 0.7], n) + rng.normal(0, 0.02, n),
        rng.random(n),
    ]
    return np.column_stack(columns)


@pytest.fixture(scope="module")
def fitted():
    z = awkward(np.random.default_rng(0))
    return fit_proposal(z, np.ones(len(z)), Space(cube(6), fast={"x4", "x5"}), splits=3)


def test_the_flow_inverts_and_knows_its_jacobian(fitted):
    flow = fitted.flow
    assert flow.probit.any() and flow.skew.any() and flow.coefficients.any(axis=0).all()
    z = awkward(np.random.default_rng(1), 20)
    y, log_jacobian = flow.to_latent(z)
    back, the_same = flow.from_latent(y)
    np.testing.assert_allclose(back, z, atol=1e-10)
    np.testing.assert_allclose(the_same, log_jacobian, atol=1e-8)
    slopes = [
        (flow.from_latent(y + step)[0] - flow.from_latent(y - step)[0]) / 2e-6 for step in 1e-6 * np.eye(6)
    ]
    np.testing.assert_allclose(np.linalg.slogdet(np.stack(slopes, axis=1))[1], log_jacobian, atol=1e-4)


@pytest.mark.parametrize(
    "radial", [Radial.student(6, 9), Radial.guarded(6), Radial.fitted(6, np.linspace(1, 9, 99))]
)
def test_siblings_have_the_stated_density(fitted, radial):
    """Importance sampling gives the volume of a box."""
    q = fitted.with_profile(radial)
    z, log_ratio, _ = q.draw_siblings(400_000, np.random.default_rng(2))
    assert np.array_equal(z[::8, :4], z[7::8, :4])
    np.testing.assert_allclose(q.log_ratio(z[:100]), log_ratio[:100], atol=1e-6)
    low, high = np.array([[0.48, 0.297, 0.49, 0.23, 0.28, 0.1], [0.52, 0.305, 0.51, 0.28, 0.32, 0.9]])
    weights = np.where(((z > low) & (z < high)).all(axis=1), np.exp(log_ratio), 0) / np.prod(high - low)
    families = weights.reshape(-1, 8).mean(axis=1)
    assert abs(families.mean() - 1) < 4 * stats.sem(families) < 0.2


@pytest.mark.parametrize("move", ["jump", "slide"])
def test_moves_keep_a_ball_uniform_under_a_wrong_proposal(fitted, move):
    rng, centre = np.random.default_rng(3), np.array([0.5, 0.31, 0.5, 0.26, 0.3, 0.5])
    scale = np.array([0.1, 0.015, 0.03, 0.05, 0.05, 0.4])
    target = Target(fitted.space, lambda x: -(((x - centre) / scale) ** 2).sum(axis=1))
    x = rng.standard_normal((4000, 6))
    z = centre + scale * x * (rng.random(4000) ** (1 / 6) / np.linalg.norm(x, axis=1))[:, None]
    chains = Chains(z, target(z), fitted.with_profile(Radial.student(6, 9)), floor=-1)
    chains.jump(target, rng, 100) if move == "jump" else chains.slide(target, rng, 10, np.pi)
    assert np.mean(chains.z != z) > 0.5
    assert stats.kstest((-chains.log_l) ** 3, "uniform").pvalue > 1e-3


def test_the_bridge_is_right_where_the_draws_miss_the_tails():
    """q is half as wide as the posterior, so plain importance sampling would have infinite variance."""
    rng = np.random.default_rng(4)

    def batch(white, sd):
        z = 0.5 + sd * white
        return Batch(z, peak(z), peak(z) - stats.norm(0.5, 0.025).logpdf(z).sum(axis=1))

    whites = rng.standard_normal((100, 2, 256, 2))
    bridge = Bridge([Cycle(batch(a, 0.025), strata(a), batch(b, 0.05)) for a, b in whites], 256, rng)
    moments, _, log_l, weights = bridge.solution()
    mean, covariance = moments.mean, moments.covariance
    errors = np.sqrt(np.diag(covariance))
    assert np.all(abs(mean - [peak_log_z(2), -1, 2]) < 4 * errors)
    assert np.all(errors < 0.05)
    assert weights @ log_l == pytest.approx(-1, abs=0.05)


def test_a_reservoir_keeps_its_size_and_the_weighted_sums():
    rng = np.random.default_rng(5)
    reservoir, x = Reservoir(5000, rng), rng.random(100_000)
    for part in np.split(x, 50):
        reservoir.add(part[:, None], part, part**4)
    _, kept, weights = reservoir.points()
    assert len(kept) == 5000
    assert weights @ kept == pytest.approx((x**5).sum(), rel=0.05)
    assert weights @ kept / weights.sum() == pytest.approx(5 / 6, abs=0.01)
