"""Comparisons as a LaTeX table in the layout of the paper's Table 2. It needs no package."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from cosmotension.core.estimate import Estimate
from cosmotension.report.console import printable
from cosmotension.tension.comparison import Comparison

if TYPE_CHECKING:
    from cosmotension.studies.results import StudyResult

_HEADER = (
    "Dataset",
    "Prior",
    r"$\log R$",
    r"$\log I$",
    r"$\log S$",
    r"$\tilde{d}$",
    r"$p$ (\%)",
    r"$\sigma$",
)
_GREEK = "αalpha βbeta γgamma δdelta εepsilon θtheta κkappa λlambda μmu νnu πpi σsigma τtau χchi ωomega"
_GREEK += " ΔDelta ΛLambda ΣSigma ΩOmega ℓell"
_ESCAPES = {
    **{ord(each): "\\" + each for each in "#$%&_{}"},
    # After a row's \\, a bracket or a star would be read as its option.
    **{ord(each): "{" + each + "}" for each in "[]*"},
    **{ord(each): f"${each}$" for each in "<>|"},
    **{ord(each[0]): f"$\\{each[1:]}$" for each in _GREEK.split()},
    **{ord("₀") + digit: f"$_{digit}$" for digit in range(10)},
    ord("\\"): r"\textbackslash{}",
    ord("^"): r"\textasciicircum{}",
    ord("~"): r"\textasciitilde{}",
    ord("\n"): " ",
}


def latex_table(result: "Comparison | Sequence[Comparison] | StudyResult") -> str:
    """A `tabular` with one row a comparison, and σ after Table 2's columns."""
    if isinstance(result, Comparison):
        result = [result]
    comparisons = result if isinstance(result, Sequence) else result.comparisons
    with_prior = any(each.prior for each in comparisons)

    def row(cells: Sequence[str]) -> str:
        return " & ".join(cells if with_prior else [cells[0], *cells[2:]]) + r" \\"

    lines = [rf"\begin{{tabular}}{{{'ll' if with_prior else 'l'}rrrrrr}}", r"\hline", row(_HEADER), r"\hline"]
    for name, group in groupby(comparisons, _name):
        for i, each in enumerate(group):
            numbers = map(_number, (each.log_r, each.log_i, each.log_s, each.d))
            cells = [_text(each.prior or ""), *numbers, _percentage(each.p), _number(each.sigma)]
            lines.append(row(["" if i else name, *cells]))
        lines.append(r"\hline")
    return "\n".join([*lines, r"\end{tabular}"])


def _name(comparison: Comparison) -> str:
    marks = "; ".join(qualifier.mark for qualifier in comparison.qualifiers)
    return "--".join(map(_text, comparison.between)) + (f" ({_text(marks)})" if marks else "")


def _text(name: str) -> str:
    return printable(name).translate(_ESCAPES)


def _number(estimate: Estimate | None) -> str:
    if estimate is None:
        return "--"
    text = re.sub(r"e\+?(-?)0*(\d+)$", r" \\times 10^{\1\2}", repr(estimate))
    return "$" + text.replace("±", r"\pm") + "$"


def _percentage(p: Estimate) -> str:
    if p.value <= 1e-300:
        return "$< 10^{-298}$"
    return _number(Estimate(100 * p.value, p.error and 100 * p.error))
