"""Cobaya: its own chains, and the raw folder of a PolyChord run that it drove."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cosmotension.core.arrays import Floats
from cosmotension.core.distributions import Distribution, LogUniform, Normal, TruncatedNormal, Uniform
from cosmotension.core.errors import InputError
from cosmotension.core.prior import Prior
from cosmotension.formats import polychord
from cosmotension.formats.chains import consecutive, looks_nested, markov_run, numbered, stacked, with_rows
from cosmotension.formats.companions import Names, evidence, read_paramnames
from cosmotension.formats.dead_points import as_nested, checked_ending, described
from cosmotension.formats.folded_prior import PREFIX, unfolded
from cosmotension.formats.format import Format, Request
from cosmotension.formats.table import Table, head, read_table
from cosmotension.formats.text import contents, find, is_folder, understood
from cosmotension.runs.info import RunInfo
from cosmotension.runs.run import Run
from cosmotension.runs.samples import Recipe
from cosmotension.runs.weighted import WeightedRun

ENDINGS = (
    r"[._]\d+\.txt",
    r"(?<=[/\\])(\d{1,3}\.txt|(updated|input)\.yaml|logZ|checkpoint|progress|covmat)",  # `output: folder/`
    r"\.((updated|input|full)\.yaml|logZ|checkpoint|progress|covmat|(minimum|bestfit)(\.txt)?)",
    *polychord.ENDINGS,
)


@dataclass(frozen=True)
class _Input:
    """What the YAML file states."""

    sampler: str = ""
    raw_folder: str = ""
    likelihoods: int = 0
    sampled: tuple[str, ...] | None = None
    labels: dict[str, str] = field(default_factory=dict)
    prior: Prior | None = None


def _yaml(path: Path) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):  # type: ignore[misc]
        """Passes over the tags of Python objects, and builds none."""

    Loader.add_multi_constructor("", lambda *_: None)
    try:
        return yaml.load(contents(path), Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from error


def _beside(root: str | Path, ending: str) -> Path | None:
    """Where the output was named by a folder alone, the files' names lack the dot."""
    return find(root, ending if is_folder(str(root)) else f".{ending}")


def _input_path(root: str | Path) -> Path | None:
    return _beside(root, "updated.yaml") or _beside(root, "full.yaml") or _beside(root, "input.yaml")


def _read_input(root: str | Path) -> _Input:
    if not (path := _input_path(root)):
        return _Input()
    with understood(path, "Cobaya input"):
        stated = _yaml(path)
        params = {name: each for name, each in (stated.get("params") or {}).items() if isinstance(each, dict)}
        priors = {
            str(name): _distribution(each["prior"]) for name, each in params.items() if each.get("prior")
        }
        sampler, options = next(iter((stated.get("sampler") or {"": None}).items()))
        # A further prior, given as code, changes that of each parameter that it names, or may name.
        code = [
            each if "lambda" in str(each) else " ".join(priors)
            for each in (stated.get("prior") or {}).values()
        ]
        changed = set(re.findall(r"\w+", str(code)))
        known = {name: each for name, each in priors.items() if each and name not in changed}
        return _Input(
            sampler=str(sampler),
            raw_folder=Path(str((options or {}).get("base_dir") or "")).name,
            likelihoods=len(stated.get("likelihood") or ()),
            # The input file lacks the parameters that likelihoods bring with them.
            sampled=None if "input.yaml" in path.name.lower() else tuple(priors),
            labels={name: str(each["latex"]) for name, each in params.items() if each.get("latex")},
            prior=Prior(known) if known else None,
        )


def _distribution(stated: Any) -> Distribution | None:
    """A prior in scipy's terms, if it is of a kind that we have."""
    if not isinstance(stated, dict):
        stated = (
            dict(zip(("min", "max"), stated, strict=False)) if isinstance(stated, list) else {"dist": None}
        )
    kind = stated.get("dist", "uniform")
    if kind not in ("uniform", "norm", "truncnorm", "loguniform", "reciprocal", "halfnorm"):
        return None
    given = {key: float(value) for key, value in stated.items() if key != "dist"}
    loc, scale = given.get("loc", 0.0), given.get("scale", 1.0)
    a, b = (loc + scale * given.get(key, math.nan) for key in "ab")
    try:
        if kind == "uniform":
            return Uniform(given.get("min", loc), given.get("max", loc + scale))
        if kind == "truncnorm":
            return TruncatedNormal(loc, scale, given.get("min", a), given.get("max", b))
        if kind == "halfnorm":
            return TruncatedNormal(loc, scale, loc, math.inf)
        return Normal(loc, scale) if kind == "norm" else LogUniform(a, b)
    except InputError:  # such as a prior of no width, which fixes the parameter
        return None


def _header(path: Path) -> list[str]:
    lines = (line.lstrip("# \t").replace(",", " ").replace(";", " ").split() for line in head(path)[0])
    return next((words for words in lines if words[:2] == ["weight", "minuslogpost"]), [])


def _files(root: str) -> list[Path]:
    lone = None if re.search(r"[._/\\]\d{1,3}$|\.(minimum|bestfit)$", root) else find(root, ".txt")
    return numbered(root, "" if is_folder(root) else "_.") or ([lone] if lone else [])


def _above(raw_root: str) -> Path:
    """The run's own root, given that of its raw PolyChord files one folder down."""
    raw = Path(raw_root).absolute()
    return raw.parent.parent / raw.name


def _is_raw(root: str) -> bool:
    if not polychord.recognise(Request(root)):
        return False
    names = find(root, ".paramnames")
    return bool(_input_path(_above(root)) or (names and PREFIX in contents(names)))


def recognise(request: Request) -> bool:
    files = _files(request.root)
    return _is_raw(request.root) or bool(files and (request.stated or any(map(_header, files))))


def read(request: Request) -> Run:
    root = request.root
    if _is_raw(root):
        return _read_raw(root, _read_input(_above(root)))
    stated = _read_input(root)
    # Post-processing gives new weights, which the raw files of the first run do not have.
    if stated.sampler == "polychord" and ".post." not in Path(root).name:
        for folder in filter(None, (stated.raw_folder, f"{Path(root).name}_polychord_raw")):
            if find(raw := str(Path(root).parent / folder / Path(root).name), "_dead-birth.txt"):
                return _read_raw(raw, stated)
    return _read_chains(request, stated)


def _read_chains(request: Request, stated: _Input) -> Run:
    files = _files(request.root)
    headers = [_header(path) for path in files]
    header = next(filter(None, headers), [])
    if not {"chi2", "minuslogprior"} <= set(header):
        raise InputError(
            f"{files[0]} lacks Cobaya's header, `# weight minuslogpost ... chi2 ...`. Restore it."
        )
    chi2, first = header.index("chi2"), header.index("minuslogprior")
    tables = [read_table(path, [0, 1, first, chi2], may_be_empty=True) for path in files]
    for table, own in zip(tables, headers, strict=True):
        if len(table) and own != header:
            raise InputError(
                f"{table.path}: its header differs from the other chains'. Is it of another run?"
            )
        table.expect_width(len(header), "its header")
    tables = with_rows(tables)
    log_l = np.concatenate([table.log_l(chi2, -0.5) for table in tables])
    weights = _cooled(tables, np.concatenate([table.weights(0) for table in tables]), [first, chi2])

    columns = tuple(header[2:first])
    sampled = stated.sampled and tuple(name for name in columns if name in stated.sampled)
    info = described(
        RunInfo().with_prior(stated=stated.prior), Names(columns, sampled, stated.labels), *tables
    )
    samples = stacked(tables, range(2, first))
    if logged := _beside(request.root, "logZ"):
        with understood(logged, "Cobaya evidence file"):
            values = _yaml(logged)
            info = replace(info, logged_log_z=evidence(float(values["logZ"]), float(values["logZstd"])))
    if logged or stated.sampler == "polychord" or (not stated.sampler and looks_nested(log_l, weights)):
        info = as_nested(checked_ending(info, weights))
        return WeightedRun(
            log_l=log_l, weights=weights, samples=samples, names=columns, info=info, independent=True
        )
    chains = consecutive([len(table) for table in tables])
    return markov_run(
        log_l, weights, chains, samples=samples, names=columns, info=info, burn_in=request.burn_in
    )


def _cooled(tables: list[Table], weights: Floats, prior_and_chi2: list[int]) -> Floats:
    """The posterior's weights. At a temperature T, Cobaya divides column 2 by T and nothing else."""
    stored, prior, chi2 = tables[0].load([1, *prior_and_chi2])[0]
    if not abs(prior + chi2 / 2 - stored) > 1e-4 * (1 + abs(prior) + abs(chi2)) or not stored:
        return weights
    log_ratio = (1 - (prior + chi2 / 2) / stored) * stacked(tables, [1])()[:, 0]
    return np.asarray(weights * np.exp(log_ratio - log_ratio.max()))


def _read_raw(root: str, stated: _Input) -> Run:
    """PolyChord's own files, whose last derived parameters are the likelihoods."""
    run = polychord.read(Request(root))
    named = read_paramnames(path).all if (path := find(root, ".paramnames")) else ()
    likelihoods = sum(name.startswith(PREFIX) for name in named) or stated.likelihoods
    if not 0 < likelihoods < len(run.names):
        raise InputError(
            f"{root}.paramnames is missing, and no YAML file lists the likelihoods. Restore one."
        )
    names, info = run.names, run.info.with_prior(stated=stated.prior)
    if not named and stated.sampled and len(stated.sampled) == len(run.prior.sampled or ()):
        names = (*stated.sampled, *names[len(stated.sampled) :])
        info = replace(info, labels=stated.labels).with_prior(sampled=stated.sampled)
    elif not named:
        info = info.with_prior(stated=None, sampled=None)  # its names match no column
    run = run.with_info(**vars(info))
    run = run.with_columns({new: Recipe.column(old) for old, new in zip(run.names, names, strict=True)})
    return unfolded(run, list(range(-likelihoods, 0)))


FORMAT = Format("cobaya", ENDINGS, recognise, read)
