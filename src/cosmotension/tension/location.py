"""Where a tension lies: the combination of parameters that carries it (Fig. 7), and each one's own shift."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np

from cosmotension.model.errors import InputError
from cosmotension.runs.estimate import Estimate, Posterior
from cosmotension.runs.run import Run
from cosmotension.tension import cross_checks
from cosmotension.tension.common_prior import to_common_prior
from cosmotension.tension.densities import log_r_by_eq_7
from cosmotension.tension.gaussian_estimate import NON_GAUSSIAN, local_log_prior
from cosmotension.tension.gaussianise import BoxCox, skewness, straightest_parameters
from cosmotension.tension.probability import log_chi2_tail
from cosmotension.tension.results import Direction, Location, Shift
from cosmotension.tension.shared import (
    GROUPS,
    Cloud,
    common_columns,
    jackknife_covariance,
    prior_cloud,
    prior_precision,
    shared_parameters,
)

SHARE = 0.9
"""Parameters are dropped from the direction for as long as it keeps this share of the χ²."""


def locate(
    runs: Sequence[Run],
    joint: Run | None,
    labels: Sequence[str],
    log_s: Estimate,
    params: Sequence[str] | None,
    seed: int,
) -> Location:
    rng = np.random.default_rng(seed)
    pair, shared, names = _furthest_pair(runs, joint, params)
    two, between = [runs[i] for i in pair], (labels[pair[0]], labels[pair[1]])
    a, b = (Cloud.of(run, names) for run in two)

    columns = list(dict.fromkeys([*names, *(params or common_columns(two))]))
    every = [Cloud.of(run, columns) for run in two]
    shifts = [
        _shift(name, *(cloud.with_values(cloud.values[:, [i]]) for cloud in every))
        for i, name in enumerate(columns)
    ]

    # The cross-checks do not depend on units; their matrices are better behaved without them.
    scale = BoxCox.identity([a, b])
    widest = two[int(b.log_volume > a.log_volume)]
    curvature = local_log_prior(widest, names, [a.thinned(2000), b.thinned(2000)], scale).curvature
    precision = prior_precision(scale.of(prior_cloud(widest, names, rng)))[0]
    usable = joint is not None and len(runs) == 2 and set(names) <= set(joint.names)
    first, second = scale.of(a), scale.of(b)
    both = scale.of(Cloud.of(joint, names)) if joint and usable else None
    checks = (
        cross_checks.difference_in_means(first, second, curvature),
        cross_checks.updated_difference({between[0]: first, between[1]: second}, both),
        cross_checks.goodness_of_fit_loss(first, second, both, precision, log_s),
        cross_checks.parameter_shift(first, second, rng),
    )
    log_r = None
    if not params and not (common := to_common_prior(two, between, rng)).withheld:
        with suppress(InputError):
            log_r = log_r_by_eq_7(common.runs, shared, rng)

    warnings = [
        f"the posterior of {label} is skewed or curved in these parameters, so a straight direction and "
        "the differences in means describe it only roughly."
        for label, cloud in zip(between, (a, b), strict=True)
        if skewness(cloud.thinned(10_000)) > NON_GAUSSIAN
    ]
    return Location(
        between=between,
        pair=pair,
        parameters=names,
        direction=_direction(*every, columns, len(names)),
        shifts=tuple(sorted(shifts, key=lambda shift: -shift.sigma.value)),
        checks=checks,
        log_r=log_r,
        warnings=tuple(warnings),
    )


def _furthest_pair(
    runs: Sequence[Run], joint: Run | None, params: Sequence[str] | None
) -> tuple[tuple[int, int], tuple[str, ...], tuple[str, ...]]:
    """The two runs whose means differ most, their shared parameters, and the straightest form of those."""
    found, problem = [], InputError("where a tension lies is found from two or more separate runs.")
    for i, j in combinations(range(len(runs)), 2):
        two = runs[i], runs[j]
        try:
            shared = shared_parameters(two, params, joint)
        except InputError as error:
            problem = error
            continue
        names = shared if params else straightest_parameters(two, shared)
        a, b = (Cloud.of(run, names) for run in two)
        found.append(
            (float(log_chi2_tail(_chi2(a, b, range(len(names))), len(names))), (i, j), shared, names)
        )
    if not found:
        raise problem
    return min(found)[1:]


def _chi2(a: Cloud, b: Cloud, columns: Sequence[int]) -> float:
    """(μ_A − μ_B) (Σ_A + Σ_B)⁻¹ (μ_A − μ_B) of Eq. 26, in some of the parameters."""
    root = np.linalg.cholesky((a.covariance + b.covariance)[np.ix_(columns, columns)])
    return float(np.sum(np.linalg.solve(root, (a.mean - b.mean)[list(columns)]) ** 2))


def _fewest_columns(a: Cloud, b: Cloud, shared: int, needed: float) -> list[int]:
    """Few columns that hold a χ² of `needed`: of the first `shared`, unless one or two derived ones do."""
    kept = list(range(shared))
    while len(kept) > 1:
        chi2, fewer = max((_chi2(a, b, rest), rest) for rest in combinations(kept, len(kept) - 1))
        if chi2 < needed:
            break
        kept = list(fewer)
    sd = np.sqrt(np.diag(a.covariance))
    distinct = np.abs(a.covariance / np.outer(sd, sd)) < 0.999  # not one parameter in two forms
    for size in range(1, min(len(kept), 3)):
        subsets = (each for each in combinations(range(len(sd)), size) if size == 1 or distinct[each])
        chi2, best = max(((_chi2(a, b, each), each) for each in subsets), default=(0, ()))
        if best and chi2 >= needed:
            return list(best)
    return kept


def _direction(a: Cloud, b: Cloud, names: Sequence[str], shared: int) -> Direction:
    """(Σ_A + Σ_B)⁻¹ (μ_A − μ_B), along which the whole χ² lies, in as few parameters as will do."""
    total = _chi2(a, b, range(shared))
    kept = _fewest_columns(a, b, shared, SHARE * total)
    covariance = (a.covariance + b.covariance)[np.ix_(kept, kept)]
    sd = np.sqrt(np.diag(covariance))
    pulls = np.linalg.solve(covariance / np.outer(sd, sd), (a.mean - b.mean)[kept] / sd) if total else sd
    order = np.argsort(-np.abs(pulls), kind="stable")
    weights = (pulls / sd)[order] / (pulls / sd)[order[0]]
    coefficients = {names[kept[i]]: float(weight) for i, weight in zip(order, weights, strict=True)}
    # Enough digits that the combination as printed is as thin as the true one.
    thinness = sd[order[0]] / np.sqrt(weights @ covariance[np.ix_(order, order)] @ weights)
    digits = max(3, 2 + int(np.log10(max(thinness, 1)) + 0.5))
    lead, *rest = coefficients
    terms = (f" {'-' if coefficients[n] < 0 else '+'} {abs(coefficients[n]):.{digits}g} {n}" for n in rest)
    along = (each.with_values(each.values[:, np.array(kept)[order]] @ weights[:, None]) for each in (a, b))
    shift = _shift(lead + "".join(terms), *along)
    share = min(_chi2(a, b, kept) / total, 1.0) if total else 1.0
    return Direction(**vars(shift), coefficients=coefficients, share=share)


def _shift(name: str, a: Cloud, b: Cloud) -> Shift:
    def distance(a: Cloud, b: Cloud) -> float:
        return float((a.mean - b.mean)[0] / np.sqrt((a.covariance + b.covariance)[0, 0]))

    others = np.array([[distance(a.without(group), b.without(group))] for group in range(GROUPS)])
    sigma = Estimate(abs(distance(a, b)), float(np.sqrt(jackknife_covariance(others)[0, 0])))
    first, second = (Posterior.of(each.values[:, 0], each.weights) for each in (a, b))
    return Shift(name=name, first=first, second=second, sigma=sigma)
