"""What the usual names for a table's columns mean."""

import re
from collections.abc import Sequence
from enum import Enum


class Role(Enum):
    """A column that is not a parameter. The value lists its spellings, the preferred ones first.

    They are in lower case, without punctuation, and with `minus` for any way of writing that sign.
    """

    LOG_L = "logl loglikelihood lnl lnlikelihood lnlike loglik loglikes loglike loglkl"
    MINUS_LOG_L = "minuslogl minusloglikelihood minuslnl minuslnlike minusloglike minusloglkl nll"
    CHI2 = "chi2 chisq chisquare chisquared"
    LOG_POST = (
        "logposterior logpost logprob logprobs logprobability "
        "lnposterior lnpost lnprob lnprobability logp lnp lp"
    )
    MINUS_LOG_POST = "minuslogpost minuslogposterior minuslogprob minuslnprob minuslogp"
    LOG_PRIOR = "logprior lnprior"
    MINUS_LOG_PRIOR = "minuslogprior"
    CHI2_PRIOR = "chi2prior"
    WEIGHT = (
        "weights weight wt wts wgt wgts multiplicity mult "
        "importanceweight importanceweights posteriorweight posteriorweights sampleweight sampleweights"
    )
    LOG_WEIGHT = "logweights logweight logwt logw lnweights lnweight lnwt lnw"
    BIRTH = "loglbirth loglikelihoodbirth"
    LIVE_COUNT = "nlive"
    CHAIN = "chain walker chainid walkerid chainnumber chainindex"
    BOOKKEEPING = "index id row sampleid unnamed0 step draw iteration iter logz logzerr logvol"


Roles = dict[Role, int]
"""The column that has each role."""

_ROLE_OF = {spelling: role for role in Role for spelling in role.value.split()}
_LIKELIHOODS = (Role.LOG_L, Role.MINUS_LOG_L, Role.CHI2, Role.LOG_POST, Role.MINUS_LOG_POST)


def spelling(name: str) -> str:
    """A name as `Role` lists it."""
    signed = re.sub(r"^(-|−|neg(ative)?|m(?=log))", "minus", name.strip().lower())
    return re.sub(r"[\W_]", "", signed)


def role_of(name: str) -> Role | None:
    """A column's role, or None for a parameter."""
    # Stan's lp__ holds the Jacobians of its transformations, so it is not the log posterior.
    if not name or name.endswith("__") or name.startswith(("chi2__", "minuslogprior__", "Unnamed: ")):
        return Role.BOOKKEEPING
    return _ROLE_OF.get(spelling(name))


def roles_of(names: Sequence[str]) -> Roles:
    """The column with each role's most preferred spelling."""
    found = [(role, column) for column, name in enumerate(names) if (role := role_of(name))]
    ranked = [
        (role.value.split().index(spelling(names[column])), column, role)
        for role, column in found
        if role is not Role.BOOKKEEPING
    ]
    return {role: column for _, column, role in sorted(ranked, reverse=True)}


def has_likelihood(names: Sequence[str]) -> bool:
    """Whether any of the columns gives log L."""
    return any(role_of(name) in _LIKELIHOODS for name in names)
