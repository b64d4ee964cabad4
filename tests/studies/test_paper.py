"""Section V of Handley & Lemos (2019), from the real data."""

from dataclasses import replace

import pytest

import cosmotension as ct
from cosmotension.studies.study import load_study

PRIORS = ("default", "medium", "narrow")


def part_of_paper(names, priors):
    study = load_study("handley-lemos-2019")
    tables = [table for table in study.file.compare if table.between[0] in names]
    file = study.file.model_copy(update={"compare": tables})
    return replace(study, file=file, stated_priors={name: study.stated_priors[name] for name in priors})


@pytest.fixture(scope="module")
def result(shared):
    return ct.run_study(part_of_paper(["SH0ES", "BOSS"], PRIORS), nlive=400, workers=1, progress=False)


def comparison(result, name, prior):
    return next(each for each in result.comparisons if (each.between[0], each.prior) == (name, prior))


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("name", ["SH0ES", "BOSS"])
def test_table_2(result, name, prior):
    ours = comparison(result, name, prior)
    theirs = next(x for x in result.study.file.compare if x.between[0] == name).published[prior]
    assert ours.log_s.value == pytest.approx(theirs["log_s"][0], abs=0.5)
    assert ours.log_r.value == pytest.approx(theirs["log_r"][0], abs=0.75)
    assert max(ours.log_r.error, ours.log_s.error) <= 0.06 and ours.d.error <= 0.3


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("name", ["SH0ES", "BOSS"])
def test_table_1(result, name, prior):
    ours = next(each for each in result.runs if (each.data, each.prior) == ((name,), prior))
    theirs = result.study.file.published[prior][name]["d"][0]
    assert ours.d.value == pytest.approx(theirs, abs=0.1 * theirs + 0.1)


def test_the_papers_conclusions(result):
    assert {comparison(result, "BOSS", prior).verdict for prior in PRIORS} == {"consistent"}
    assert comparison(result, "SH0ES", "default").p.value < 0.005


def test_planck_has_its_published_posterior(result):
    """Planck 2015 XIII, Table 4, TT+lowP: within half a standard deviation."""
    ours = next(each for each in result.runs if each.data == ("Planck",)).parameters
    for name, mean, sd in [("H0", 67.31, 0.96), ("omegam", 0.315, 0.013), ("sigma8", 0.829, 0.014)]:
        assert ours[name].mean == pytest.approx(mean, abs=sd / 2)
        assert ours[name].sd == pytest.approx(sd, rel=0.15)
    assert "S8" in ours


def test_a_quick_des_run(shared):
    """Planck 2018 VI, with the same likelihood and neutrino mass, finds S8 = 0.792 ± 0.024."""
    prior = load_study("handley-lemos-2019").priors["medium"]
    run = ct.sample(ct.load_dataset("des_y1"), prior, nlive=150, refine=False, progress=False)
    assert run.parameters["S8"].mean == pytest.approx(0.792, abs=0.015)
    assert run.parameters["S8"].sd == pytest.approx(0.024, abs=0.006)
    d = run.stats().d
    assert d.value == pytest.approx(13.35, abs=3 * d.error + 1)


def test_a_posterior_beyond_the_emulator_is_an_error(shared):
    prior = load_study("handley-lemos-2019").priors["medium"]
    with pytest.raises(ct.InputError, match="outside the domain of planck_2015_lowl"):
        ct.sample(ct.load_dataset("planck_2015_lowl"), prior, nlive=100, refine=False, progress=False)


def test_a_posterior_pulled_over_the_emulators_edge_is_an_error(shared):
    prior = load_study("handley-lemos-2019").priors["medium"]
    pull = ct.Dataset(lambda p: -0.5 * ((p["H0"] - 80) / 0.3) ** 2)
    with pytest.raises(ct.InputError, match="outside the domain of planck_2015"):
        ct.sample([ct.load_dataset("planck_2015"), pull], prior, nlive=100, refine=False, progress=False)
