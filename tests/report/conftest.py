import matplotlib
import pytest

from tests.report.gaussians import comparison_of

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")


@pytest.fixture(scope="session")
def comparison():
    return comparison_of()
