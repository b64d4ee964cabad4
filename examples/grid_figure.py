"""Run the study `tensions-2026`, and draw its heat map. A second call resumes from `cosmotension-runs`."""

from pathlib import Path

import cosmotension as ct
from cosmotension.report import plot_sigmas

if __name__ == "__main__":
    result = ct.run_study("tensions-2026", out="cosmotension-runs", calibrate=False)
    target = Path(__file__).parent.parent / "docs" / "figures" / "grid.png"
    plot_sigmas(result).figure.savefig(target, dpi=120, bbox_inches="tight")
