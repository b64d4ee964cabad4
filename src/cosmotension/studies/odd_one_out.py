"""Whether one dataset of a group explains its disagreement."""

import math
from collections.abc import Mapping

from cosmotension.studies import tuning
from cosmotension.studies.grid import Among, Cell
from cosmotension.studies.results import Group
from cosmotension.tension.calibration.look_elsewhere import GlobalP, bound_on_global_p
from cosmotension.tension.comparison import Comparison
from cosmotension.tension.statistics import log_tension_probability
from cosmotension.tension.tuning import MODERATE, STRONG
from cosmotension.tension.verdict import listed

Found = Mapping[Cell, Comparison]


def judge_group(among: Among, found: Found, global_p: GlobalP | None = None) -> Group:
    """Name the odd one out, if the group disagrees by more than so many comparisons would by chance."""
    worst = global_p or bound_on_global_p([found[cell] for cell in among.cells])
    odd = None
    if not any(found[cell].in_tension for cell in among.cells):
        sentence = "no comparison shows a tension."
    elif worst.p.value >= MODERATE:
        sentence = "no tension stands out from chance, so no dataset is named."
    else:
        odd, sentence = _explanation(among, found)
    at_most = "at most " if worst.method == "bound" else ""
    sentence += (
        f" The chance that the worst of {len(among.cells)} comparisons is this bad is {at_most}{worst.p:.2g}."
    )
    setting = among.together.joint.setting
    return Group(among.names, setting.prior, setting.model, odd, sentence, worst.p, worst.method)


def _explanation(among: Among, found: Found) -> tuple[str | None, str]:
    """The evidence picks among the suspects: giving X parameters of its own has Z_X Z_rest = Z_all / R_X.

    One in strong tension with the rest is a suspect even if leaving it out is not enough. Or else a hair's
    difference at the threshold would clear one of two equals, and so name the other.
    """
    against_rest = {name: found[cell] for name, cell in zip(among.names, among.against_rest, strict=True)}
    p_without = {name: _p_without(name, against_rest[name], among, found) for name in among.names}
    enough = [name for name in among.names if against_rest[name].in_tension and p_without[name] > STRONG]
    log_r = {
        name: each.log_r.value
        for name, each in against_rest.items()
        if each.log_r and (name in enough or each.verdict == "strong tension")
    }
    ranked = sorted(log_r, key=log_r.__getitem__)
    likeliest = [name for name in ranked if log_r[name] < log_r[ranked[0]] + tuning.DECISIVE_LOG_B]
    if set(likeliest).isdisjoint(enough):
        return None, "no one dataset explains the tension."
    if len(likeliest) > 1:
        return None, f"the data cannot say which of {listed(likeliest)} is at fault."

    odd = ranked[0]
    sentence = f"{odd} is the odd one out, in {against_rest[odd].verdict} with the rest."
    if p_without[odd] < MODERATE:
        sentence += " Without it, a moderate tension remains."
    for other in [name for name in ranked[1:] if name in enough][:1]:
        margin = f"log B = {log_r[other] - log_r[odd]:.1f} under this prior"
        sentence += f" Leaving out {other} would ease it too, but is less likely by {margin}."
    return odd, sentence


def _p_without(name: str, against_rest: Comparison, among: Among, found: Found) -> float:
    """The least p among the rest: that of a pair in tension, or of them all by Eq. 27.

    log S and d of all together are those of one against the rest, plus the rest's own.
    """
    together = found[among.together]
    log_s, d = together.log_s.value - against_rest.log_s.value, together.d.value - against_rest.d.value
    pairs = [found[cell] for cell in among.pairs if name not in cell.between]
    of_all = math.exp(log_tension_probability(log_s, d))
    return min([of_all, *(each.verdict_p.value for each in pairs if each.in_tension)])
