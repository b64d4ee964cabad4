"""Draw the manual's figure: python examples/hubble_figure.py docs/figures/hubble.png"""

import sys

import matplotlib.pyplot as plt

import cosmotension as ct
from cosmotension.report import plot_contours, plot_sensitivity

if __name__ == "__main__":
    comparison = ct.run_study("hubble", workers=1).comparisons[0]
    figure, (left, right) = plt.subplots(1, 2, figsize=(7, 2.8), layout="constrained")
    plot_contours(comparison, "H0", ax=left)
    plot_sensitivity(comparison, ax=right)
    figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "hubble.png", dpi=130)
