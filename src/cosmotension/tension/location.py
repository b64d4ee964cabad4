"""Where a tension lies: its direction, each parameter's own shift, and other estimators of it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.runs.run import Run
from cosmotension.tension import cross_checks
from cosmotension.tension.common_prior import to_common_prior
from cosmotension.tension.densities import log_r_by_eq_7
from cosmotension.tension.direction import beyond_the_prior, chi2_of, direction_of, shift_of
from cosmotension.tension.gaussian_estimate import NON_GAUSSIAN, local_log_prior, prior_frame
from cosmotension.tension.gaussianise import BoxCox, skewness, straightest_parameters
from cosmotension.tension.results import Location
from cosmotension.tension.shared import (
    Cloud,
    common_columns,
    prior_cloud,
    prior_precision,
    shared_parameters,
)
from cosmotension.tension.tails import log_chi2_tail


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
        shift_of(name, *(cloud.with_values(cloud.values[:, [i]]) for cloud in every))
        for i, name in enumerate(columns)
    ]

    # The cross-checks do not depend on units; their matrices are better behaved without them.
    scale = BoxCox.identity([a, b])
    widest = two[int(b.log_volume > a.log_volume)]
    curvature = local_log_prior(widest, names, [a.thinned(2000), b.thinned(2000)], scale).curvature
    prior = prior_cloud(widest, names, rng)
    precision = prior_precision(scale.of(prior))[0]
    usable = joint is not None and len(runs) == 2 and set(names) <= set(joint.names)
    first, second = scale.of(a), scale.of(b)
    both = scale.of(Cloud.of(joint, names)) if joint and usable else None
    clouds = [first, second, both] if both else [first, second]
    checks = [
        cross_checks.difference_in_means(first, second, curvature),
        cross_checks.updated_difference({between[0]: first, between[1]: second}, both),
        cross_checks.goodness_of_fit_loss(clouds, [*two, joint] if joint else two, precision, log_s),
        cross_checks.parameter_shift(first, second, rng),
    ]
    if loose := round(prior_frame([first, second], precision)[2].sum()):
        note = f"diluted: the prior limits {loose} of its {len(names)} directions"
        checks[0], checks[3] = (replace(each, note=each.note or note) for each in (checks[0], checks[3]))
    unexplained = beyond_the_prior(first, second, precision)
    log_r = None
    if not params and not (common := to_common_prior(two, between, rng)).withheld:
        with suppress(InputError):
            log_r = log_r_by_eq_7(common.runs, shared, rng)

    warnings = [
        f"the posterior of {label} is skewed or curved in these parameters, so a straight direction and "
        "the differences in means describe it only roughly."
        for label, cloud in zip(between, (a, b), strict=True)
        if skewness(cloud.with_free_columns(prior).thinned(10_000)) > NON_GAUSSIAN
    ]
    return Location(
        between=between,
        pair=pair,
        parameters=names,
        direction=direction_of(every[0], every[1], columns, unexplained * scale.half_width),
        shifts=tuple(sorted(shifts, key=lambda shift: -shift.sigma.value)),
        checks=tuple(checks),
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
        chi2 = chi2_of(a.mean - b.mean, a.covariance + b.covariance, range(len(names)))
        found.append((float(log_chi2_tail(chi2, len(names))), (i, j), shared, names))
    if not found:
        raise problem
    return min(found)[1:]
