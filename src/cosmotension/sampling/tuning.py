"""The sampler's tuning constants. They trade speed against safety, and none is an option of `ct.sample`."""

from typing import NamedTuple


class Goals(NamedTuple):
    """The errors at which sampling stops. That of d is the larger of `d` and `d_share` of d itself."""

    log_z: float
    mean_log_l: float
    d: float
    d_share: float


REFINEMENT_GOALS = Goals(log_z=0.01, mean_log_l=0.03, d=0.05, d_share=0.01)

# Limits of the options.
MIN_LIVE = 10
MAX_LIVE = 100_000
MAX_PRIOR_DRAWS = 1_000_000
MAX_DIMENSIONS = 100

# Budgets of likelihood calls.
NESTED_CALLS = 200_000_000  # unless the user states one
REFINEMENT_CALLS = 1_000_000  # or as many as the nested stage took, if that is more
NESTED_SHARE = 0.8  # of a stated budget
REPEAT_COST = 8  # of a second, careful attempt, in first attempts

# The prior.
MIN_ALLOWED_FRACTION = 1e-5  # that a cut may leave
MIN_FINITE_FRACTION = 1e-3  # with a likelihood above zero
FRACTION_ERROR = 0.003  # relative, on the fraction that a cut leaves
OVERSAMPLING = 8  # values of the fast parameters for each value of the slow ones

# The proposal q.
MAX_COMPONENTS = 32
MAX_TERMS = 24  # in the flow's polynomial for one coordinate
SHORTLIST = 8  # terms that are tried in full before one is added
MIN_FLOW_GAIN = 0.01  # in log-likelihood per point
PROFILE_BEYOND = 0.1  # a fitted radial profile's share outside the furthest point
PROFILE_OUTER_SLOPE = 2.5  # heavier than exponential: a contour that moves into the tail finds points there

# Nested sampling.
LIVE_EVIDENCE = 0.01  # stop when the live points can add no more than this share
MAX_NATS = 200  # of compression, per dimension
MEMORY = 0.07  # a chain has mixed when it remembers this much of its start
CAREFUL_MEMORY = 0.002  # the same, in a second attempt
MAX_JUMPS = 40  # per chain
MAX_REJECTION_COST = 20.0  # draws from q for each one inside the contour; chains are cheaper beyond
MIN_HELD_OUT = 20  # live points that q was not fitted to, for a bound on π / q

# The search for lost modes.
MAX_SCOUTS = 64
UNCOVERED = 8.0  # log(posterior / q) above its usual value, at a point that q does not reach
VALLEY = 5.0  # the fall in log posterior that parts two modes
POINTS_PER_LOST_MODE = 2000  # that teach q about it

# Refinement.
DRAWS_PER_LIVE_POINT = 16  # at least, so that the posterior is well sampled too
MIN_DRAWS = 2048
MAX_PILOT = 200_000  # draws that may be given up for a better q
MAX_TRAINING = 30_000  # points that q is fitted to
MAX_STORED = 100_000  # points of the posterior
WEIGHT_CAP = 30.0  # on L π / q, in units of Z
STRATA = 24

# Checks.
MIN_EFFECTIVE_DRAWS = 50
MIN_ACCEPTANCE = 0.02  # of jumps: chains that seldom jump have not forgotten the nested stage
DISAGREEMENT = 4.5  # standard errors between the two stages
TAIL = 1e-3  # the share of the posterior that is its faint tail
TAIL_ALARM = 3.0  # quoted errors that the tail may add
