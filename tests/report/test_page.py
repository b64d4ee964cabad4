import html
import itertools
import re

import numpy as np
import pytest

import cosmotension as ct
from cosmotension.report import plot_bayes_factors, plot_sigmas, write_report
from cosmotension.report.console import printable
from tests.perfect import gaussian_run
from tests.report.browser import chromium, visit
from tests.report.gaussians import HOSTILE, comparison_of, triple

STUDY = """
[priors.wide]
x = [-20, 20]
[priors."<i>narrow"]
x = { normal = [0, 5] }
[data]
"<i>A" = "data.py:a"
B = "data.py:b"
C = "data.py:c"
[[compare]]
between = ["<i>A", "B"]
published.wide.log_s = [-5.75, 0.25]
[[compare]]
between = ["B", "C"]
"""
DATA = """
import cosmotension as ct
a = ct.Dataset(lambda p: -0.5 * (p["x"] + 3) ** 2, citation="<i>Ours 2025")
b = ct.Dataset(lambda p: -0.5 * (p["x"] - 2) ** 2)
c = ct.Dataset(lambda p: -0.5 * (p["x"] - 1) ** 2)
"""


OVERVIEW = """
models = ["lcdm", "wcdm", "curved", "alens"]
sampler = { nlive = 100, refine = false }
compare = [{ among = ["Early", "PantheonPlus", "Late"] }]
[data]
Early = "data.py:early"
PantheonPlus = "data.py:middle"
Late = "data.py:late"
"""
MEASUREMENTS = """
early = lambda p: -0.5 * (p["H0"] - 67) ** 2
middle = lambda p: -0.5 * (p["H0"] - 68) ** 2
late = lambda p: -0.5 * (p["H0"] + 5 * (p["w"] + 1) - 74) ** 2
"""
CLIPPED = """[...document.querySelectorAll('main *')]
    .filter(each => each.clientWidth && each.scrollWidth > each.clientWidth + 1 && !each.closest('.scale'))
    .map(each => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def overview_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overview")
    (folder / "study.toml").write_text(OVERVIEW)
    (folder / "data.py").write_text(MEASUREMENTS)
    result = ct.run_study(folder / "study.toml", out=folder, workers=1, calibrate=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cosmotension.report.study.page.MOST_DRAWN", 1)
        write_report(result, folder / "report.html")
    for plot in plot_sigmas, plot_bayes_factors:
        assert len(plot(result).texts) == len(result.comparisons if plot is plot_sigmas else result.models)
    return folder / "report.html"


def words(path):
    return html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", path.read_text(encoding="utf-8")))


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    result = comparison_of(HOSTILE, names=(HOSTILE, "y" * 90, "z"), labels={"z": r"\bad{"})
    write_report(result, path, warnings=["<script>one more</script>"])
    return path


def test_the_verdict_comes_first_and_every_figure_is_there(hostile_page):
    text = words(hostile_page)
    order = [
        "Strong tension",
        "one more",
        "suspiciousness",
        "differ most in",
        "narrowest",
        "effective sample size",
    ]
    places = [text.index(each) for each in [*order, "made in memory", "1902.04029"]]
    assert places == sorted(places)
    assert "left out" not in text
    assert hostile_page.read_text(encoding="utf-8").count("<img") == 1 + 4 + 1 + 3 + 2


def test_names_stay_text(hostile_page):
    assert printable(HOSTILE) in words(hostile_page)
    assert not re.search("<b>|<script|\x1b", hostile_page.read_text(encoding="utf-8"))


def test_chromium_finds_no_error_no_request_and_nothing_too_wide(hostile_page, overview_page, tmp_path):
    faulty = tmp_path / "faulty.html"
    faulty.write_text('<img src="missing.png"><script>undefined_name</script>')
    with chromium() as browser:
        control = visit(browser, faulty)
        assert control.requests and any("undefined_name" in error for error in control.errors)
        for path, width in itertools.product((hostile_page, overview_page), (1280, 768, 360)):
            seen = visit(browser, path, width)
            assert (seen.errors, seen.requests) == ([], [])
            if path == hostile_page:
                assert seen.page.inner_text("h1") == f"{printable(HOSTILE)} vs B"
            else:  # 28 comparisons, with their details folded away
                assert seen.page.evaluate("document.documentElement.scrollHeight") < 4500
            seen.page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert seen.page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert seen.page.evaluate("document.documentElement.scrollWidth") <= width
            assert seen.page.evaluate(CLIPPED) == []


def test_an_overview_lists_a_shared_run_once(overview_page):
    text = words(overview_page)
    assert "left out" not in text and "odd one out" in text
    assert len(re.findall(r"-[0-9a-f]{12}\.h5", text)) == len(list(overview_page.parent.glob("*.h5"))) < 28


def test_runs_with_only_likelihoods_give_the_same_page_twice(tmp_path):
    result = ct.compare(gaussian_run(2, 8), gaussian_run(2, 8, seed=1), joint=gaussian_run(2, 9, seed=2))
    for name in "a.html", "b.html":
        write_report(result, tmp_path / "new" / name)
    assert "cannot be shown" in words(tmp_path / "new" / "a.html")
    assert (tmp_path / "new" / "a.html").read_bytes() == (tmp_path / "new" / "b.html").read_bytes()


def test_an_estimate_says_so_and_survives_useless_columns(tmp_path):
    def padded(run):
        samples = np.column_stack([run.samples, np.ones(len(run)), np.full(len(run), np.nan), 2 * run["x"]])
        return ct.WeightedRun(log_l=run.log_l, samples=samples, names=[*run.names, "fixed", "lost", "twice"])

    write_report(ct.compare(*map(padded, triple()[:2])), tmp_path / "report.html")
    text = words(tmp_path / "report.html")
    assert "Gaussian estimate" in text and "95% contours" in text


def test_a_study_shows_each_prior_and_cites_its_data(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    (tmp_path / "data.py").write_text(DATA)
    result = ct.run_study(tmp_path / "study.toml", out=tmp_path / "runs", nlive=100, refine=False, workers=1)
    write_report(result, tmp_path / "report.html")
    text = words(tmp_path / "report.html")
    for each in result.comparisons:
        assert repr(each.log_s) in text
    for expected in "<i>A vs B", "Under the prior <i>narrow", "-5.75 ± 0.25", "normal (0, 5)", "<i>Ours 2025":
        assert expected in text
    assert "left out" not in text
    assert str(tmp_path) not in text


def test_a_failed_write_leaves_the_old_page(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "report.html"
    path.write_text("old")
    monkeypatch.setattr("os.fsync", full_disk)
    a, b, joint = (ct.WeightedRun(log_l=run.log_l) for run in triple())
    with pytest.raises(ct.InputError, match="No space left"):
        write_report(ct.compare(a, b, joint=joint), path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
