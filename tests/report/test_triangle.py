"""The triangle plot, and the labels of standard parameters."""

import numpy as np
import pytest

import cosmotension as ct
from cosmotension import report
from cosmotension.report.figures.labels import parameter_label
from tests.report.gaussians import SHIFT, comparison_of


def sample_of(**means):
    columns = {
        name: np.random.default_rng(i).normal(mean, mean / 30, 3000)
        for i, (name, mean) in enumerate(means.items())
    }
    return ct.WeightedRun(log_l=np.zeros(3000), samples=columns, independent=True)


def test_each_panel_shows_its_own_parameters(comparison):
    rows = report.plot_triangle(comparison, ["x", "y", "z"])
    assert [len(row) for row in rows] == [1, 2, 3]
    assert [ax.get_xlabel() for ax in rows[-1]] == ["x", "y", "z"]
    for i, row in enumerate(rows):
        x, height = row[i].lines[1].get_data()
        assert np.trapezoid(x * height, x) / np.trapezoid(height, x) == pytest.approx(SHIFT[i], abs=0.1)
        for j, ax in enumerate(row[:i]):
            assert (ax.get_xlim(), ax.get_ylim()) == (rows[j][j].get_xlim(), row[i].get_xlim())
    joint = rows[2][0].collections[-1].get_paths()[0].vertices  # its outer contour, in x and z
    assert (joint.max(axis=0) + joint.min(axis=0)) / 2 == pytest.approx(SHIFT[[0, 2]] / 2, abs=0.25)


@pytest.mark.parametrize(
    "plot", [report.plot_triangle, lambda each: [report.plot_prior_posterior(each.runs[0])]]
)
def test_no_text_leaves_the_figure(plot):
    figure = plot(comparison_of("A long name for a dataset", names=("x" * 60, "omegam", "z" * 60)))[0][
        0
    ].figure
    drawn, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert drawn.x0 >= 0 and drawn.y0 >= 0 and drawn.x1 <= width and drawn.y1 <= height


def test_s8_is_there_wherever_sigma8_and_omegam_are():
    ax = report.plot_contours([sample_of(sigma_8=0.8, Omega_m=0.27), sample_of(sigma8=0.8, omegam=0.3)], "S8")
    peaks = [line.get_xdata()[line.get_ydata().argmax()] for line in ax.lines]
    assert peaks == pytest.approx([0.8 * 0.9**0.5, 0.8], abs=0.015) and ax.get_xlabel() == "$S_8$"


def test_s8_is_among_the_shifts_and_is_plotted_where_it_tells_most():
    def along_a_degeneracy(s8, seed):
        rng = np.random.default_rng(seed)
        omegam = rng.normal(0.3, 0.03, 3000)
        columns = {"omegam": omegam, "sigma8": rng.normal(s8, 0.01, 3000) / np.sqrt(omegam / 0.3)}
        return ct.WeightedRun(log_l=-rng.chisquare(2, 3000) / 2, samples=columns, independent=True)

    comparison = ct.compare(along_a_degeneracy(0.83, 1), along_a_degeneracy(0.78, 2), calibrate=False)
    largest = comparison.location.shifts[0]
    assert (largest.name, largest.sigma.value) == ("S8", pytest.approx(5 / 2**0.5, abs=0.2))
    assert "$S_8$" in [ax.get_xlabel() for ax in report.plot_triangle(comparison)[-1]]


def test_any_codes_names_get_the_standard_label():
    run = sample_of(omega_cdm=0.12, tau_reio=0.05, h=0.7, w0_fld=1, mine=1)
    labels = [parameter_label(name, [run]) for name in run.names]
    assert labels == [r"$\Omega_\mathrm{c} h^2$", r"$\tau$", "$h$", "$w_0$", "mine"]
    assert parameter_label("theta", [sample_of(theta=1, h=1)]) == "theta"
