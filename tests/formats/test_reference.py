"""Real chains, against values from anesthetic and from direct sums."""

import json

import numpy as np
import pytest

import cosmotension as ct
from tests.perfect import within

STATS = {"logZ": "log_z", "D_KL": "d_kl", "logL_P": "mean_log_l", "d_G": "d"}
RATIOS = {"logR": "log_r", "I": "log_i", "logS": "log_s", "d_G": "d"}
COBAYA_RAW = "cobaya/polychord/raw_polychord_output/gaussian_ssim"


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/chains.json").read_text())


@pytest.fixture
def read(shared):
    return lambda name, **options: ct.read(shared / "data/chains" / name.removesuffix("#chi2"), **options)


def without_priors(entries):
    """The plain GetDist entries count Gaussian priors as data. Their `#chi2` twins are our convention."""
    return {name: entry for name, entry in entries.items() if f"{name}#chi2" not in entries}


def test_every_run(reference, read):
    for name, entry in without_priors(reference["runs"]).items():
        run = read(name, burn_in=0, format="polychord" if name == COBAYA_RAW else None)
        stats = run.stats(draws=2000)
        assert len(run) == entry["n"], name
        assert run.samples.shape == (len(run), len(run.names))
        if logged := entry.get("sampler_logZ"):
            assert run.info.logged_log_z == ct.Estimate(**logged), name
        draws = entry.get("anesthetic_2000") or entry.get("anesthetic_2000_assuming_constant_nlive")
        assert isinstance(run, ct.NestedRun) == bool(draws), name
        for key, attribute in STATS.items():
            ours = getattr(stats, attribute)
            if draws:
                expected = draws[key]
                assert ours.value == pytest.approx(expected["mean"], abs=0.15 * expected["std"] + 1e-6), name
                assert ours.error == pytest.approx(expected["std"], rel=0.1, abs=1e-6), name
            elif key in entry["direct_weighted_sums"]:
                assert ours.value == pytest.approx(entry["direct_weighted_sums"][key], abs=1e-3), name
            else:
                assert ours is None, name


def test_every_triple(reference, read):
    for name, entry in without_priors(reference["triples"]).items():
        a, b, ab = (read(entry[key], burn_in=0) for key in ("A", "B", "AB"))
        result = ct.compare(a, b, joint=ab)
        if draws := entry.get("anesthetic_2000"):
            for key, attribute in RATIOS.items():
                ours, expected = getattr(result, attribute), draws[key]
                assert ours.value == pytest.approx(expected["mean"], abs=0.15 * expected["std"]), name
                assert ours.error == pytest.approx(expected["std"], rel=0.1), name
        else:
            sums = entry["direct_weighted_sums"]
            assert result.log_s.value == pytest.approx(sums["logS"], abs=0.05), name
            assert result.d.value == pytest.approx(sums["d"], abs=0.15), name
            if "logR" not in sums:
                assert result.log_r is None and any("evidence" in each for each in result.warnings)
            else:
                assert result.log_r.value == pytest.approx(sums["logR"], abs=0.05), name


def test_mismatched_prior_is_reported_and_corrected(reference, read):
    entry = reference["triples"]["dessn5yr_planck_flcdm"]
    result = ct.compare(read(entry["A"]), read(entry["B"]), joint=read(entry["AB"]))
    assert any("omega_m" in warning for warning in result.warnings)
    # Narrowing the supernova and joint runs to Ω_m < 0.8 scales both evidences by 8/7, which cancels.
    assert result.log_r.value == pytest.approx(entry["direct_weighted_sums"]["logR"], abs=0.05)


def test_cobaya_polychord_departs_from_the_reference_on_purpose(reference, read):
    """This run's raw log L is not its likelihood, so the listed D = 1.15 and d = 5.4 are not the data's.

    Its YAML file states one Gaussian in three dimensions, for which ⟨log L⟩ is 3/2 below the peak. The
    listed ⟨log L⟩ is 6.5 below. Cobaya's own `.1.txt` file agrees with us, and log Z is not affected.
    """
    listed = reference["runs"][COBAYA_RAW]["anesthetic_2000"]
    run = read("cobaya/polychord")
    stats = run.stats()
    assert stats.log_z.value == pytest.approx(listed["logZ"]["mean"], abs=0.15 * listed["logZ"]["std"])
    assert stats.mean_log_l.value == pytest.approx(run.log_l.max() - 1.5, abs=0.2)
    weights, chi2 = np.loadtxt(run.info.source + "/gaussian_ssim.1.txt", usecols=(0, -2)).T
    assert within(stats.mean_log_l, np.average(-chi2 / 2, weights=weights), errors=2)
    assert read(COBAYA_RAW).stats().d == stats.d


def test_any_file_of_a_run_gives_that_run(shared):
    folders = [
        "polychord/desi_sdss/DESI",
        "multinest/imagine",
        "ultranest/un",
        "nested_fit/nf",
        "cobaya/mcmc",
    ]
    for folder in (
        shared / "data/chains" / name for name in [*folders, "montepython/mcmc", "cobaya/polychord"]
    ):
        whole = ct.read(folder)
        for path in filter(lambda path: path.is_file(), folder.rglob("*")):
            np.testing.assert_array_equal(ct.read(path).log_l, whole.log_l, err_msg=str(path))


@pytest.mark.parametrize(
    ("folder", "kept", "errors"),
    [
        ("polychord/desi_sdss/DESI", ["test_dead.txt", "test_phys_live.txt", "test.prior_info"], 1e-9),
        ("polychord/desi_sdss/DESI", ["test.txt", "test.stats"], 0.3),
        ("polychord/desi_sdss/DESI", ["test_equal_weights.txt", "test.stats"], 3),
        ("multinest/anesthetic_synthetic", ["mnev.dat", "mnphys_live.points"], 1e-9),
        ("nested_fit/nf", ["nf_output_points.txt", "nf_output_res.dat"], 0.3),
    ],
)
def test_lesser_files_of_a_run_agree_with_its_full_ones(shared, tmp_path, folder, kept, errors):
    for name in kept:
        (tmp_path / name).symlink_to(shared / "data/chains" / folder / name)
    full, lesser = ct.read(shared / "data/chains" / folder).stats(), ct.read(tmp_path).stats()
    assert not lesser.warnings
    for attribute in STATS.values():
        assert within(getattr(full, attribute), getattr(lesser, attribute).value, errors)


def test_burn_in_is_cut_from_raw_chains_only(read):
    raw = read("cobaya/mcmc").stats()
    peak = -np.log(2 * np.pi * np.sqrt(1 - 0.9**2))  # of the Gaussian in its YAML file
    assert within(raw.mean_log_l, peak - 1) and within(raw.d, 2) and raw.d.error < 0.3
    assert read("cobaya/mcmc", burn_in=0).stats().d.value > 100
    assert read("montepython/mcmc").stats().d.value < 30
    assert len(read("getdist/planck18_desy1/DES")) == 12099
    assert len(read("cosmosis/nautilus/bao_lcdm_nautilus", burn_in=0.5)) == 19456


def test_stated_priors(read):
    planck = read("cosmosis/polychord/flcdm_planck.txt").info
    assert planck.prior.distributions["tau"] == ct.TruncatedNormal(0.067, 0.023, 0.01, 0.1)
    assert (
        planck.prior.distributions["omega_m"] == ct.Uniform(0.1, 0.8) and not planck.problem.prior.limits_only
    )
    des = read("getdist/planck18_desy1/DES").info
    assert des.prior.distributions["ns"] == ct.Uniform(0.8, 1.2) and des.problem.prior.limits_only
    assert "H0" not in des.problem.prior.sampled
    assert len(read("polychord/rv_unfinished").prior.sampled) == 22
