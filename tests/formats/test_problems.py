"""What each program's files state of the problem: likelihoods, fixed values, aliases and the best fit."""

import pytest

import cosmotension as ct
from cosmotension.runs.standard_names import in_common_terms
from tests.formats import writers
from tests.formats.writers import Markov, text


def data_of(run):
    return {each.name: each.settings for each in run.problem.data}


def test_cosmomc(tmp_path):
    root, *_, named, ranges = writers.getdist(tmp_path)
    ranges.write_text("x -9 9\nmnu 0.06 0.06\n")
    listed = "  1  0.1E+00  x  x\n\n  3  0.3E+01  chi2_prior  c\n\n 50.0 100.0 CMB: plik\n"
    text(f"{root}.minimum", f" -log(Like) =  51.5  \n  chi-sq =  103.0\n\n{listed}")
    run = ct.read(root)
    assert list(data_of(run)) == ["plik"]  # chi2_CMB is a sum
    assert (run.info.program, run.problem.fixed, run.info.best_log_l) == ("cosmomc", {"mnu": 0.06}, -50)
    named.write_text(named.read_text().replace("chi2_plik", "other").replace("chi2_CMB", "another"))
    assert ct.read(root).problem.data == ()


def test_cobaya_as_it_writes_them(tmp_path):
    cobaya = pytest.importorskip("cobaya")
    info = {
        "likelihood": {"g": {"external": "lambda x: -x**2 / 2 - 3", "type": "BAO"}, "one": None},
        "params": {
            "x": {"prior": {"dist": "norm", "loc": 2, "scale": 1}, "proposal": 1, "renames": "alias"},
            "small": {"value": 1e-9, "drop": True},
            "s": {"derived": "lambda x, small: x * small"},
        },
        "output": str(tmp_path / "c"),
        "debug": 40,
    }
    cobaya.run(info | {"sampler": {"mcmc": {"max_samples": 50, "seed": 0}}})
    cobaya.run(info | {"sampler": {"minimize": {"method": "scipy", "seed": 0}}})
    run = ct.read(tmp_path)
    assert list(data_of(run)) == ["g"] and run.problem.fixed == {"small": 1e-9}
    assert run.info.renames == {"x": ("alias",)} and run.prior.distributions == {"x": ct.Normal(2, 1)}
    assert run.info.best_log_l == pytest.approx(-3.5, abs=0.02)  # the posterior peaks at x = 1
    ct.write(run, tmp_path / "stored.h5")
    stored = ct.read(tmp_path / "stored.h5")
    assert (stored.problem, stored.info.best_log_l) == (run.problem, run.info.best_log_l)


def test_cosmosis_lists_the_modules_that_hold_data(tmp_path):
    ini = """START_OF_PARAMS_INI
    [pipeline]
    modules = camb sn bao
    [camb]
    file = boltzmann/camb/camb_interface.py
    [sn]
    file = mine/sn.py
    data_file = v2.txt
    [bao]
    file = likelihood/bao/desi.py
    [unused]
    file = likelihood/planck.py
    END_OF_PARAMS_INI"""
    header, run = "".join(f"## {line}\n" for line in ini.splitlines()), Markov()
    path = writers.cosmosis_file(
        tmp_path / "c.txt", "metropolis", run, {"prior": 0, "post": run.log_l}, 0, header
    )
    path.write_text(path.read_text().replace("## x = ", "## w = -1.0 ; fixed\n## x = "))
    read = ct.read(path)
    assert data_of(read) == {"sn": "sn.py; data_file = v2.txt", "bao": "desi.py"}
    assert read.problem.fixed == {"w": -1}


def test_montepython(tmp_path):
    *_, log = writers.montepython(tmp_path)
    more = """data.experiments=['Planck_lensing', "bao_boss_dr12"]
data.parameters['omega_b'] = [2.2, None, None, 0, 0.01, 'cosmo']
data.cosmo_arguments['m_ncdm'] = 0.06
data.cosmo_arguments['l_max_scalars'] = 2500
"""
    log.write_text(more + log.read_text())
    run = ct.read(tmp_path)
    assert list(data_of(run)) == ["Planck_lensing", "bao_boss_dr12"] and run.info.program == "montepython"
    assert run.problem.fixed == pytest.approx({"omega_b": 0.022, "fixed": 1, "m_ncdm": 0.06})


def test_the_neutrinos_of_class_are_counted_as_its_files_state_them(tmp_path):
    """Here x is N_ur and y is m_ncdm, with one massive species that is three times degenerate."""
    for folder in "cobaya", "montepython":
        (tmp_path / folder).mkdir()
    root, *chains, yaml = writers.cobaya(tmp_path / "cobaya")
    for chain in chains:
        chain.write_text(chain.read_text().replace(" x ", " N_ur ").replace(" y ", " m_ncdm "))
    yaml.write_text("theory: {classy: {extra_args: {N_ncdm: 1, deg_ncdm: 3}}}\nparams: {tau_reio: 0.05}")
    other, *_, log = writers.montepython(tmp_path / "montepython")
    arguments = "data.cosmo_arguments['N_ncdm'] = 1\ndata.cosmo_arguments['deg_ncdm'] = 3\n"
    log.write_text(log.read_text().replace("'x'", "'N_ur'").replace("'y'", "'m_ncdm'") + arguments)
    for run in map(ct.read, (root, other)):
        (standard,) = in_common_terms([run], wanted=["nnu", "mnu"])
        assert standard["nnu"] == pytest.approx(run["N_ur"] + 3 * 1.0132)
        assert standard["mnu"] == pytest.approx(3 * run["m_ncdm"])
