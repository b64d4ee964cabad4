"""The study `dark-energy` from nothing: its cost, and its results beside the published ones."""

import sys
import tempfile
from pathlib import Path

import cosmotension as ct
from benchmarks.common import command_cost, print_table

# DESI's Δχ² (arXiv:2503.14738), and log B by quadrature on the makers' likelihoods.
W0WA = {"DESI": (-4.7, -1.23), "DESI+PantheonPlus": (-4.9, -2.41), "DESI+Union3": (-10.1, 0.60)}
# arXiv:2511.10631 and arXiv:2603.05472.
LCDM_SIGMA = {"PantheonPlus": 1.65, "Dovekie": 1.96}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(sys.executable).with_name("cosmotension")
        cost = command_cost(program, "run", "dark-energy", "--out", folder, "--workers", 1)
        result = ct.run_study("dark-energy", out=folder, workers=1)
    print(f"With one worker, the whole study takes {cost.cpu:.0f} CPU seconds and {cost.megabytes:.0f} MB.")
    rows = []
    for each in result.models:
        if each.model == "w0wa" and (name := "+".join(each.data)) in W0WA:
            chi2, log_b = W0WA[name]
            rows.append([f"Δχ² of w0wa, {name}", f"{each.delta_chi2:.2f}", f"{chi2}"])
            rows.append([f"log B of w0wa, {name}", each.log_b, f"{log_b:.2f} (quadrature)"])
    for each in result.comparisons:
        if each.model == "lcdm" and each.between[1] in LCDM_SIGMA:
            rows.append(
                [f"σ in ΛCDM by Eq. 27, {' vs '.join(each.between)}", each.sigma, LCDM_SIGMA[each.between[1]]]
            )
    worst = max(each.log_b.error for each in result.models)
    print(f"The largest error on any log B is {worst:.3f}.")
    print_table(["Result", "Ours", "Published"], rows)


if __name__ == "__main__":
    main()
