"""Whether one dataset of a group explains its disagreement."""

import math
from collections.abc import Mapping

from cosmotension.studies import tuning
from cosmotension.studies.grid import Among, Cell
from cosmotension.studies.results import Group
from cosmotension.tension.calibration.look_elsewhere import GlobalP, bound_on_global_p
from cosmotension.tension.comparison import Comparison
from cosmotension.tension.statistics import log_tension_probability
from cosmotension.tension.tuning import STRONG


def judge_group(among: Among, found: Mapping[Cell, Comparison], global_p: GlobalP | None = None) -> Group:
    """A suspect is in tension with the rest, and without it the rest are in no strong tension.

    Of several suspects, the evidence picks: giving X parameters of its own has Z_X Z_rest = Z_all / R_X,
    so the odd one out is the suspect whose log R against the rest is clearly the lowest.
    """
    together = found[among.together]
    against_rest = {name: found[cell] for name, cell in zip(among.names, among.against_rest, strict=True)}
    suspects = {
        name: each.log_r.value
        for name, each in against_rest.items()
        if each.log_r and each.in_tension and _log_p_without(each, together) > math.log(STRONG)
    }
    ranked = sorted(suspects, key=suspects.__getitem__)
    rivals = [name for name in ranked if suspects[name] < suspects[ranked[0]] + tuning.DECISIVE_LOG_B]

    odd = None
    if not any(found[cell].in_tension for cell in among.cells):
        sentence = "no comparison shows a tension."
    elif not ranked:
        sentence = "no one dataset explains the tension."
    elif len(rivals) > 1:
        sentence = f"leaving out {' or '.join(rivals)} would ease the tension; the data cannot say which."
    else:
        odd = ranked[0]
        sentence = f"{odd} is the odd one out, in {against_rest[odd].verdict} with the rest."
        for other in ranked[1:2]:
            margin = suspects[other] - suspects[odd]
            sentence += f" Leaving out {other} would ease it too, but is less likely by log B = {margin:.1f}."
    worst = global_p or bound_on_global_p([found[cell] for cell in among.cells])
    at_most = "at most " if worst.method == "bound" else ""
    sentence += (
        f" The chance that the worst of {len(among.cells)} comparisons is this bad is {at_most}{worst.p:.2g}."
    )
    setting = among.together.joint.setting
    return Group(among.names, setting.prior, setting.model, odd, sentence, worst.p, worst.method)


def _log_p_without(against_rest: Comparison, together: Comparison) -> float:
    """Eq. 27 among the rest. log S and d of all together are those of one against the rest, plus theirs."""
    log_s = together.log_s.value - against_rest.log_s.value
    return float(log_tension_probability(log_s, together.d.value - against_rest.d.value))
