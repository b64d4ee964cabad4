"""The estimate with no joint run, where an edge of the prior cuts a posterior."""

import pytest

import cosmotension as ct
from tests.perfect import within
from tests.tension.problems import CUT, Grid


@pytest.mark.parametrize("name", CUT)
def test_the_estimate_matches_quadrature(name):
    grid = Grid(*CUT[name], cells=160_000)
    estimate = ct.compare(*grid.runs(5000)[:2])
    assert "truncated" in estimate.warnings[0]
    assert within(estimate.sigma, grid.sigma) and estimate.sigma.error < 0.15
    assert estimate.d.value == pytest.approx(grid.d, abs=0.15)


def test_the_edge_is_found_where_no_prior_is_stated():
    grid = Grid(*CUT["a peak on the prior's edge"], cells=10_000)
    assert within(ct.compare(*(run.with_prior(stated=None) for run in grid.runs()[:2])).sigma, grid.sigma)
