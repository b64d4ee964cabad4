"""Posteriors that are pressed against the prior's edge, which hides how far off their data really lie."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cosmotension.core.distributions import LogUniform, Periodic, support
from cosmotension.core.quantities import could_be, is_generic
from cosmotension.tension.marginals import Marginal
from cosmotension.tension.tuning import EDGE_SHARE, EDGE_WIDTH, PRESSED_MEAN, PRESSED_RISE
from cosmotension.tension.verdict import Qualifier, listed

_EITHER_SIGN = {"w", "wa", "omk", "nrun"}
"""For any other parameter, such as a mass, an edge at zero is taken as physical."""


def pressed_edges(separate: Sequence[Marginal]) -> list[Qualifier]:
    """The qualifier for shared parameters whose likelihood peaks beyond an edge that was chosen."""
    sampled = {name for each in separate for name in each.run.prior.sampled or ()}
    one_layout = len({each.run.names for each in separate}) == 1
    found = []
    for marginal in separate:
        names = [name for name in marginal.usable if name in sampled or not sampled]
        edges = {name: _pressed_edge(marginal, name) for name in names if one_layout or not is_generic(name)}
        if pressed := [f"{name} = {edge:.4g}" for name, edge in edges.items() if edge is not None]:
            found.append(f"{marginal.label} is pressed against its edge at {listed(pressed)}")
    if not found:
        return []
    text = f"The prior decides this: {'; '.join(found)}. Widen the prior."
    return [Qualifier("prior-edge", "set by the prior's edge", text)]


def _pressed_edge(marginal: Marginal, name: str) -> float | None:
    points, prior = marginal.points([name], with_log_l=True), marginal.run.prior
    stated = prior.distributions.get(name)
    if isinstance(stated, Periodic):
        return None
    if is_log := isinstance(stated, LogUniform):  # in x itself, this prior alone piles up at its lower edge
        points = replace(points, values=np.column_stack([np.log(points.values[:, 0]), points.values[:, 1]]))
    values, mean, sd = points.values[:, 0], points.mean[0], points.sd[0]
    edge = float(min(values.min(), values.max(), key=lambda end: abs(end - mean)))
    near = EDGE_WIDTH * sd
    if abs(mean - edge) > PRESSED_MEAN * sd or points.weights @ (np.abs(values - edge) < near) < EDGE_SHARE:
        return None
    if points.covariance[0, 1] / sd * np.sign(edge - mean) < PRESSED_RISE:
        return None
    if is_log:
        edge, near = float(np.exp(edge)), near * np.exp(edge)
    elif abs(edge) < near and not could_be(name, _EITHER_SIGN):
        return None
    if stated is None:
        return edge
    limit = min(support(stated), key=lambda end: abs(end - edge))
    if abs(limit - edge) < near:
        return limit
    return edge if prior.cuts else None  # with no cut, the edge is the likelihood's own
