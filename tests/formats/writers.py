"""Files laid out as each sampler writes them, for a unit Gaussian in two dimensions.

Its statistics are known: ⟨log L⟩ = PEAK − 1 and d = 2. Each writer returns the root, then the files, with
the main table first. `extra` adds that many parameters of no consequence.
"""

import json
from itertools import cycle
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from tests.perfect import threads

PEAK, AREA = -50.0, 400.0
LOG_Z = PEAK + np.log(2 * np.pi / AREA)
FORTRAN, FREE = "%24.14E", "%r"


class Nested:
    """A perfect run in order of log L, with its final live points last. Its likelihood is L to a `power`."""

    def __init__(self, rows=600, seed=0, power=1):
        rng = np.random.default_rng(seed)
        self.nlive = n = rows // 12
        deaths, births = threads(n, 11, rng)
        order = np.argsort(-deaths)
        self.log_l = PEAK - AREA * np.exp(deaths[order]) / (2 * np.pi)
        self.birth = np.where(births[order] == 0, -1e30, PEAK - AREA * np.exp(births[order]) / (2 * np.pi))
        angle = rng.uniform(0, 2 * np.pi, len(order))
        self.x, self.y = np.sqrt(2 * (PEAK - self.log_l)) * [np.cos(angle), np.sin(angle)]
        self.log_l, self.birth = power * self.log_l, power * self.birth
        self.dead, self.live = slice(-n), len(order) - n + rng.permutation(n)
        self.log_dx = -np.minimum(np.arange(len(order)), len(order) - n) / n - np.log(n + 1)
        self.log_z = np.logaddexp.reduce(self.log_l + self.log_dx)
        self.weights = np.exp(self.log_l + self.log_dx - self.log_z)


class Markov:
    """A chain with multiplicities, and a Gaussian prior on a third parameter."""

    def __init__(self, rows=600, seed=0, correlation=0.5):
        rng = np.random.default_rng(seed)
        self.x, self.y, nuisance = autoregressive((3, rows), correlation, rng)
        self.log_l, self.chi2_prior = PEAK - (self.x**2 + self.y**2) / 2, nuisance**2
        self.weights = rng.geometric(0.5, rows).astype(float)


def autoregressive(shape, correlation, rng):
    """Stationary unit Gaussian chains along the last axis."""
    noise = rng.standard_normal(shape)
    noise[..., 1:] *= np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], noise)


def table(path, left, right=(), extra=0, *, style=FORTRAN, gap="", above="", below="", end=""):
    """Rows of the columns `left`, then `extra` more, then `right`."""
    pool = np.random.default_rng(0).standard_normal((101, extra)).tolist()
    fillers = cycle(["".join(gap + style % value for value in row) for row in pool])
    line = gap.join([style] * len(left)) + "%s" + (gap + style) * len(right) + end + "\n"
    lists = [[np.asarray(column, dtype=float).tolist() for column in side] for side in (left, right)]
    with Path(path).open("w") as stream:
        stream.write(above)
        stream.writelines(line % row for row in zip(*lists[0], fillers, *lists[1], strict=False))
        stream.write(below)
    return Path(path)


def text(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content)
    return Path(path)


def names(extra):
    return ["x", "y", *(f"n{i}" for i in range(extra))]


def paramnames(root, extra, *derived):
    return text(f"{root}.paramnames", "".join(f"{name}\t\\theta\n" for name in (*names(extra), *derived)))


def _polychord_stats(root, run):
    lines = [
        "  - We denote this as log(Z) = mu +/- sigma.",
        f"log(Z)       = {run.log_z:24.15E} +/- 0.25E+000",
    ]
    return text(f"{root}.stats", "\n".join(lines) + f"\n\n ndead: {len(run.log_l)}\n")


def polychord(folder, rows=600, extra=0, run=None):
    root, run = f"{folder}/run", run or Nested(rows)
    left, right = np.array([run.x, run.y]), np.array([run.log_l, run.birth])
    dead = table(f"{root}_dead-birth.txt", left, right, extra)
    live = table(f"{root}_phys_live-birth.txt", left[:, run.live], right[:, run.live], extra)
    return root, dead, live, _polychord_stats(root, run), paramnames(root, extra)


def polychord_no_births(folder, rows=600, extra=0):
    root, run = f"{folder}/run", Nested(rows)
    dead = table(f"{root}_dead.txt", [run.log_l, run.x, run.y], [], extra)
    live = table(f"{root}_phys_live.txt", [run.x[run.live], run.y[run.live]], [run.log_l[run.live]], extra)
    return root, dead, live, _polychord_stats(root, run), paramnames(root, extra)


def polychord_posterior(folder, rows=600, extra=0):
    root, run = f"{folder}/run", Nested(rows)
    main = table(f"{root}.txt", [run.weights / run.weights.max(), -2 * run.log_l, run.x, run.y], [], extra)
    return root, main, _polychord_stats(root, run), paramnames(root, extra)


def _multinest_stats(root, run):
    logged = f"Nested Sampling Global Log-Evidence           : {run.log_z:.18E}  +/-    0.25E+00\n"
    return text(
        f"{root}stats.dat", logged + "Nested Importance Sampling Global Log-Evidence: 0.69-309 +/- 0\n"
    )


def multinest(folder, rows=600, extra=0, births=True):
    root, run = f"{folder}/run_", Nested(rows)  # with this root, the names are PolyChord's too
    left, right = np.array([run.x, run.y]), np.array([run.log_l, run.birth][: 1 + births])
    endings = ("dead-birth.txt", "phys_live-birth.txt") if births else ("ev.dat", "phys_live.points")
    dead = table(root + endings[0], left[:, run.dead], [*right[:, run.dead], run.log_dx], extra, end="    1")
    live = table(root + endings[1], left[:, run.live], right[:, run.live], extra, end="   1")
    return root, dead, live, _multinest_stats(root, run), paramnames(root, extra)


def multinest_no_births(folder, rows=600, extra=0):
    return multinest(folder, rows, extra, births=False)


def multinest_posterior(folder, rows=600, extra=0):
    root, run = f"{folder}/1-", Nested(rows)
    main = table(f"{root}.txt", [run.weights, -2 * run.log_l, run.x, run.y], [], extra)
    return root, main, _multinest_stats(root, run), paramnames(root, extra)


def ultranest_posterior(folder, rows=600, extra=0):
    run = Nested(rows)
    results = {"paramnames": names(extra), "logz": run.log_z, "logzerr": 0.25}
    log, path = text(f"{folder}/info/results.json", json.dumps(results)), f"{folder}/chains/weighted_post.txt"
    header = " ".join(["weight", "logl", *names(extra)]) + "\n"
    main = table(text(path, ""), [run.weights, run.log_l, run.x, run.y], [], extra, above=header)
    return str(folder), main, log


def nested_fit(folder, rows=600, extra=0):
    root, run = f"{folder}/nf_output_", Nested(rows)
    header = " # weight   lnlikelihood      parameters\n"
    points = table(f"{root}points.txt", [run.weights, run.log_l, run.x, run.y], [], extra, above=header)
    births = [run.birth.clip(run.log_l[0] - 10)]
    diag = table(f"{root}diag.dat", births, above=" # birth_lnlike   rank\n", end="   17")
    logged = f" Final_evidence_(log): {run.log_z} \n Evidence_estimated_uncertainty_(log): 0.25 \n"
    return str(folder), points, diag, text(f"{root}res.dat", logged), paramnames(f"{root}points", extra)


def cosmosis_file(path, sampler, run, outputs, extra=0, settings="", trailer=""):
    header = "#" + "\t".join([*(f"cosmological_parameters--{n}" for n in names(extra)), *outputs]) + "\n"
    header += f"#sampler={sampler}\n#n_varied={2 + extra}\n{settings}"
    ini = "START_OF_VALUES_INI\n[cosmological_parameters]\nx = -9 0 9\ny = -8 0 8\nEND_OF_VALUES_INI\n"
    ini += "START_OF_PRIORS_INI\n[cosmological_parameters]\ny = gaussian 0 50\nEND_OF_PRIORS_INI"
    header += "".join(f"## {line}\n" for line in ini.splitlines())
    columns = [np.broadcast_to(column, run.x.shape) for column in outputs.values()]
    return table(path, [run.x, run.y], columns, extra, style=FREE, gap="\t", above=header, below=trailer)


def cosmosis_trailer(run):
    return f"#nsample={len(run.x)}\n#log_z={run.log_z}\n#log_z_error=0.25\n"


def cosmosis_polychord(folder, rows=600, extra=0):
    run, path = Nested(rows), f"{folder}/run.txt"
    outputs = {"prior": -6, "like": run.log_l, "post": run.log_l - 6, "weight": run.weights}
    settings = f"#live_points={run.nlive}\n#log_zero=-1000000.0\n"
    return path, cosmosis_file(path, "polychord", run, outputs, extra, settings, cosmosis_trailer(run))


def cosmosis_nautilus(folder, rows=600, extra=0):
    run, path = Nested(rows), f"{folder}/run.txt"
    outputs = {"log_weight": np.log(run.weights), "prior": -6, "post": run.log_l - 6}
    return path, cosmosis_file(path, "nautilus", run, outputs, extra, trailer=cosmosis_trailer(run))


def cosmosis_metropolis(folder, rows=600, extra=0):
    files = []
    for i, run in enumerate([Markov(rows // 2, 1), Markov(rows // 2, 2)], 1):
        outputs = {"prior": -run.chi2_prior / 2, "post": run.log_l - run.chi2_prior / 2}
        files.append(cosmosis_file(f"{folder}/run_{i}.txt", "metropolis", run, outputs, extra))
    return f"{folder}/run", *files


COBAYA_YAML = """\
likelihood: {gauss: {external: !!python/object/apply:os.getcwd []}}
params:
  x: {prior: {min: -9, max: 9e0}, latex: x_1}
  y: {prior: {dist: norm, loc: 0, scale: 50}}
  fixed: 3
sampler: {mcmc: {burn_in: 0}}
"""


def cobaya(folder, rows=600, extra=0, temperature=1):
    columns = [
        "weight",
        "minuslogpost",
        *names(extra),
        "minuslogprior",
        "minuslogprior__0",
        "chi2",
        "chi2__gauss",
    ]
    files, header = [], "#" + " ".join(f"{name:>15}" for name in columns)[1:] + "\n"
    for i, run in enumerate([Markov(rows // 2, 1), Markov(rows // 2, 2)], 1):
        chi2, prior = -2 * PEAK + 2 * temperature * (PEAK - run.log_l), temperature * run.chi2_prior / 2
        left, right = (
            [run.weights, (prior + chi2 / 2) / temperature, run.x, run.y],
            [prior, prior, chi2, chi2],
        )
        files.append(
            table(f"{folder}/run.{i}.txt", left, right, extra, style="%15.8g", gap=" ", above=header)
        )
    return f"{folder}/run", *files, text(f"{folder}/run.updated.yaml", COBAYA_YAML)


def getdist(folder, rows=600, extra=0):
    root, files = f"{folder}/run", []
    for i, run in enumerate([Markov(rows // 2, 1), Markov(rows // 2, 2)], 1):
        left = [run.weights, run.chi2_prior / 2 - run.log_l, run.x, run.y]
        right = [-2 * run.log_l, run.chi2_prior, -2 * run.log_l]
        files.append(table(f"{root}_{i}.txt", left, right, extra, style="%16.7E"))
    named = paramnames(root, extra, "chi2_plik*", "chi2_prior*", "chi2_CMB*")
    return root, *files, named, text(f"{root}.ranges", "x -9 9\ny 0 N\n")


def montepython(folder, rows=600, extra=0):
    root, files = f"{folder}/2024-05-01_1000_", []
    for i, run in enumerate([Markov(rows // 2, 1), Markov(rows // 2, 2)], 1):
        left = [run.weights, -run.log_l, 100 * run.x, run.y]
        files.append(table(f"{root}_{i}.txt", left, [], extra, style="%.6e", gap="\t", end="\t"))
    lines = ["data.parameters['fixed'] = [1, None, None, 0, 1, 'cosmo']"]
    lines += [
        f"data.parameters['{n}'] = [0, -900, 900, 1, {0.01 if n == 'x' else 1}, 'cosmo']"
        for n in names(extra)
    ]
    return root, *files, paramnames(root, extra), text(f"{folder}/log.param", "\n".join(lines) + "\n")


def anesthetic(folder, rows=600, extra=0):
    run, path = Nested(rows), f"{folder}/run.csv"
    columns = [*names(extra), "logL", "logL_birth", "nlive"]
    header = f",,{','.join(columns)}\nlabels,,{','.join(columns)}\n,weights{',' * len(columns)}\n"
    count = np.arange(len(run.x))
    right = [run.log_l, run.birth, np.minimum(run.nlive, count[::-1] + 1)]
    return path, table(
        path, [count, run.weights, run.x, run.y], right, extra, style=FREE, gap=",", above=header
    )


def bilby(folder, rows=600, extra=0):
    run, noise = Nested(rows), -70.0
    content = {"x": run.x, "y": run.y, "weights": run.weights, "log_likelihood": run.log_l - noise}
    content |= dict.fromkeys(names(extra)[2:], run.x)
    result = {
        "log_evidence": run.log_z,
        "log_evidence_err": 0.25,
        "log_noise_evidence": noise,
        "log_bayes_factor": np.nan,
        "use_ratio": True,
        "priors": {"x": {"__name__": "Uniform", "kwargs": {"minimum": -9, "maximum": 9}}},
        "search_parameter_keys": names(extra),
        "nested_samples": {"content": {name: column.tolist() for name, column in content.items()}},
    }
    path = text(f"{folder}/run_result.json", json.dumps(result))
    return str(path), path


NESTED = [
    polychord,
    polychord_no_births,
    polychord_posterior,
    multinest,
    multinest_no_births,
    multinest_posterior,
    ultranest_posterior,
    nested_fit,
    cosmosis_polychord,
    cosmosis_nautilus,
    anesthetic,
]
MARKOV = [cosmosis_metropolis, cobaya, getdist, montepython]
TABLES = NESTED + MARKOV
EVERY = [*TABLES, bilby]
