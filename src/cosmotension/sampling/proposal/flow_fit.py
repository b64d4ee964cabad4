"""Fit a `Flow` to weighted points: choose the order of the coordinates, then each one's regression."""

import numpy as np

from cosmotension.core.arrays import Floats, Ints
from cosmotension.sampling import tuning
from cosmotension.sampling.proposal.flow import Flow
from cosmotension.sampling.proposal.mixture_fit import shrinkage
from cosmotension.sampling.proposal.regression import Regressors, Row
from cosmotension.sampling.space import Space


def fit_flows(z: Floats, weights: Floats, space: Space) -> list[Flow | None]:
    """The best flow and, if that is curved, a plainer one, which suits separate modes better.

    None stands for no flow at all. Slow coordinates do not depend on fast ones.
    """
    sample = Regressors(z, weights, space.bounded)
    d, given = sample.d, np.arange(sample.d)
    if sample.effective < 4 * d + 20:  # too few points to learn more than which coordinates are unconstrained
        free = sample.near_wall & (sample.spread > 0.6)
        alone = [Row(given[:0], sample.t[i], probit=free[i]) for i in given]
        return [_assemble(sample, given, alone, curved=False) if free.any() else None]
    # A parabola can be straightened from one side only: what the others predict best should come last.
    precision = np.linalg.inv(sample.correlation)
    residuals = precision @ sample.t / np.diag(precision)[:, None]
    gains = np.array([sample.regress(Row(np.delete(given, i), residuals[i])).gain for i in given])
    chosen = np.lexsort([sample.loosest_first(), gains * (gains > 3 * sample.price), given >= space.slow])
    fits = [(order, sample.rows(order)) for order in (given, chosen)]
    order, rows = max(fits, key=lambda fit: sum(row.gain for row in fit[1]))
    worthwhile = sum(row.gain for row in rows) > tuning.MIN_FLOW_GAIN
    plain = _assemble(sample, order, rows, curved=False) if worthwhile else None
    if gains.any():
        fits = [(order, [sample.regress(row) for row in rows]) for order, rows in fits]

    def score(flow: Flow | None) -> float:
        y, log_jacobian = flow.to_latent(z) if flow else (z, np.zeros(len(z)))
        centred = (y - weights @ y) * np.sqrt(weights)[:, None]
        overfit = (len(flow.terms) - d) * sample.price / 2 if flow else 0
        return float(-weights @ log_jacobian - np.linalg.slogdet(centred.T @ centred)[1] / 2 - overfit)

    curved = [_assemble(sample, *fit, curved=True) for fit in fits[: 1 if all(chosen == given) else 2]]
    scores = [score(flow) for flow in curved]
    return (
        [curved[int(np.argmax(scores))], plain]
        if max(scores) > score(plain) + tuning.MIN_FLOW_GAIN
        else [plain]
    )


def _assemble(sample: Regressors, order: Ints, rows: list[Row], curved: bool) -> Flow:
    """Fit the coefficients of the chosen terms and, if `curved`, each row's stretch and skew."""
    d, weights = sample.d, sample.weights
    probit, linear, residual_sd, skew = np.zeros(d, dtype=bool), np.zeros((d, d)), np.ones(d), np.zeros(d)
    terms, coefficients = [], []
    for i, row in zip(order, rows, strict=True):
        probit[i], response = row.probit, sample.probits[i] if row.probit else sample.t[i]
        stretch_terms, in_stretch, width = sample.stretch(row) if curved else ([], np.empty(0), np.ones(1))
        shift_terms = [*row.terms, (d, d, d)]
        design = np.vstack([sample.t[row.parents], sample.features(shift_terms)])
        weighted = design * (weights / width**2)
        gram = weighted @ design.T
        solution: Floats = np.linalg.solve(gram + 1e-13 * np.diag(np.diag(gram)), weighted @ response)
        if not row.terms and not stretch_terms:
            left, total = ((response - fit) ** 2 @ weights for fit in (solution @ design, solution[-1]))
            solution[:-1] *= shrinkage(left / total, len(row.parents), sample.effective)
        linear[i, row.parents], in_shift = solution[: len(row.parents)], solution[len(row.parents) :]
        e = (response - solution @ design) / width
        residual_sd[i] = np.sqrt(e**2 @ weights) + 1e-13
        skew[i] = sample.skew(e / residual_sd[i]) if curved else 0
        terms += [(i, *term) for term in shift_terms + stretch_terms]
        coefficients += [(value, 0.0) for value in in_shift] + [(0.0, value) for value in in_stretch]
    limits = np.array([sample.t.min(axis=1) - 1, sample.t.max(axis=1) + 1])
    polynomials = np.array(terms), np.array(coefficients)
    return Flow(order, probit, sample.centre, sample.sd, limits, linear, residual_sd, skew, *polynomials)
