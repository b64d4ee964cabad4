"""The real CosmoMC chains of Planck and DES, as other codes would have written them, give the same result."""

from pathlib import Path

import numpy as np
import pytest

import cosmotension as ct

ROOTS = ("Planck18TTTEEE", "DES", "Planck18TTTEEE_DES")
RANGES = {
    "omegabh2": (0.005, 0.1),
    "omegach2": (0.001, 0.99),
    "theta": (0.5, 10),
    "tau": (0.01, 0.8),
    "logA": (1.61, 3.91),
    "ns": (0.8, 1.2),
}


def chains_of(root):
    """Each chain's columns by name, read without our readers."""
    lines = Path(f"{root}.paramnames").read_text().splitlines()
    names = ["weight", "minus_log_post", *(line.split()[0].rstrip("*") for line in lines)]
    for path in sorted(root.parent.glob(f"{root.name}_?.txt")):
        chain = dict(zip(names, np.loadtxt(path).T, strict=True))
        chain["log_l"] = chain["chi2_prior"] / 2 - chain["minus_log_post"]
        yield chain | {"h": chain["H0"] / 100, "As": np.exp(chain["logA"]) / 1e10}


def save(path, columns, header=""):
    np.savetxt(path, np.column_stack(list(columns)), fmt="%.8e", header=header, comments="#")


def cobaya(chains, folder):
    sampled = dict(zip(("ombh2", "omch2", "theta_MC_100", "tau", "logA", "ns"), RANGES, strict=True))
    for number, c in enumerate(chains, 1):
        columns = {"weight": c["weight"], "minuslogpost": c["minus_log_post"]}
        columns |= {name: c[old] for name, old in sampled.items()}
        columns |= {name: c[name] for name in ("As", "H0", "omegam", "sigma8")}
        columns |= {"minuslogprior": c["chi2_prior"] / 2, "chi2": -2 * c["log_l"]}
        columns |= {f"chi2__{name}": c[f"chi2_{name}"] for name in ("plik", "DES") if f"chi2_{name}" in c}
        save(folder / f"run.{number}.txt", columns.values(), " ".join(columns))
    priors = [f"  {name}: {{prior: {list(RANGES[old])}}}" for name, old in sampled.items()]
    lines = ["params:", *priors, "  H0: {min: 20, max: 100}", "  mnu: 0.06", "sampler: {mcmc: {}}"]
    (folder / "run.updated.yaml").write_text("\n".join(lines))
    return folder / "run"


def montepython(chains, folder):
    """CLASS's names. ω_b is stored times 100, and the acoustic angle is the exact one."""
    names = ("omega_b", "omega_cdm", "100*theta_s", "tau_reio", "ln10^{10}A_s", "n_s")
    factors = dict(zip(RANGES, (100, 1, 1.001, 1, 1, 1), strict=True))
    for number, c in enumerate(chains, 1):
        sampled = [factor * c[old] for old, factor in factors.items()]
        columns = [c["weight"], -c["log_l"], *sampled, c["h"], c["omegam"], c["sigma8"]]
        save(folder / f"2024-05-01_1000__{number}.txt", columns)
    entries = {
        name: [0, *(factors[old] * end for end in RANGES[old]), 1, 0.01 if name == "omega_b" else 1, "cosmo"]
        for name, old in zip(names, RANGES, strict=True)
    }
    entries |= {name: [0, None, None, 0, 1, "derived"] for name in ("h", "Omega_m", "sigma8")}
    lines = [f"data.parameters[{name!r}] = {entry}" for name, entry in entries.items()]
    arguments = {"N_ur": 2.0328, "N_ncdm": 1, "m_ncdm": 0.06}
    lines += [f"data.cosmo_arguments[{name!r}] = {value}" for name, value in arguments.items()]
    (folder / "log.param").write_text("\n".join(lines))
    return folder


def cosmosis(chains, folder, *, fractions=False):
    """With `fractions`, the columns are those of DES's own chains, whose prior would be another."""
    sampled = dict(zip(("ombh2", "omch2", "cosmomc_theta", "tau", "log1e10as", "n_s"), RANGES, strict=True))
    values = [f"{name} = {RANGES[old][0]} 1 {RANGES[old][1]}" for name, old in sampled.items()]
    ini = ["START_OF_VALUES_INI", "[cosmological_parameters]", "mnu = 0.06"]
    ini += [*([] if fractions else values), "END_OF_VALUES_INI"]
    for number, c in enumerate(chains, 1):
        columns = {name: c[old] for name, old in sampled.items()} | {"H0": c["h"], "OMEGA_M": c["omegam"]}
        if fractions:
            columns = {"omega_m": c["omegam"], "h0": c["h"], "omega_b": c["omegabh2"] / c["h"] ** 2}
            columns |= {"n_s": c["ns"], "a_s": c["As"], "tau": c["tau"]}
        columns = {f"cosmological_parameters--{name}": each for name, each in columns.items()}
        columns |= {"COSMOLOGICAL_PARAMETERS--SIGMA_8": c["sigma8"]}
        columns |= {"prior": -c["chi2_prior"] / 2, "post": -c["minus_log_post"]}
        header = ["\t".join(columns), "sampler=metropolis", "n_varied=6", *(f"# {line}" for line in ini)]
        repeated = (np.repeat(each, c["weight"].astype(int)) for each in columns.values())
        save(folder / f"run_{number}.txt", repeated, "\n".join(header))
    return folder / "run"


WRITERS = {
    "cobaya": cobaya,
    "class": montepython,
    "cosmosis": cosmosis,
    "fractions": lambda chains, folder: cosmosis(chains, folder, fractions=True),
}


@pytest.fixture(scope="module")
def runs(shared, tmp_path_factory):
    roots = [shared / "data/chains/getdist/planck18_desy1" / root for root in ROOTS]
    found = {"cosmomc": [ct.read(root) for root in roots]}
    tables = [list(chains_of(root)) for root in roots]
    for code, writer in WRITERS.items():
        found[code] = [ct.read(writer(chains, tmp_path_factory.mktemp(code))) for chains in tables]
    return found


@pytest.fixture(scope="module")
def expected(runs):
    planck, des, joint = runs["cosmomc"]
    return ct.compare(planck, des, joint=joint), ct.compare(planck, des)


def triple(runs, codes):
    return [runs[code][i] for i, code in enumerate(codes.split())]


@pytest.mark.parametrize(
    "codes",
    ["cobaya cobaya cobaya", "class class class", "cosmosis cosmosis cosmosis", "cobaya cosmosis cosmomc"],
)
def test_the_result_does_not_depend_on_spellings_and_units(runs, expected, codes):
    planck, des, joint = triple(runs, codes)
    for result, original in zip(
        (ct.compare(planck, des, joint=joint), ct.compare(planck, des)), expected, strict=True
    ):
        assert result.log_s.value == pytest.approx(original.log_s.value, abs=0.02)
        assert result.d.value == pytest.approx(original.d.value, abs=0.02)
        assert result.sigma.value == pytest.approx(original.sigma.value, abs=0.02)


@pytest.mark.parametrize("codes", ["class cosmomc cobaya", "fractions fractions fractions"])
def test_with_a_joint_run_it_does_not_depend_on_the_form_of_the_parameters(runs, expected, codes):
    planck, des, joint = triple(runs, codes)
    result = ct.compare(planck, des, joint=joint, calibrate=False)
    assert result.sigma.value == pytest.approx(expected[0].sigma.value, abs=0.02)


@pytest.mark.parametrize("code", WRITERS)
def test_against_a_published_number(runs, code):
    for number in "H0=73.04+-1.04", "S8=0.759+-0.024":
        result, original = (ct.compare(runs[each][0], number) for each in (code, "cosmomc"))
        assert result.sigma.value == pytest.approx(original.sigma.value, abs=0.02)
