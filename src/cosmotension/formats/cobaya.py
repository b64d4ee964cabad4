"""Cobaya: its own chains, and the raw folder of a PolyChord run that it drove."""

import re
from pathlib import Path

from cosmotension.core.errors import InputError
from cosmotension.formats import polychord
from cosmotension.formats.chi_squared import cooled
from cosmotension.formats.cobaya_input import NO_DATA, CobayaInput, beside, input_path, load_yaml, read_input
from cosmotension.formats.dead_points import check_weights_die_away
from cosmotension.formats.facts import Facts
from cosmotension.formats.reweighted import LIKELIHOOD_PREFIX, unfolded
from cosmotension.formats.root import Format, Root
from cosmotension.formats.rows import Rows, looks_nested
from cosmotension.formats.table import head, read_table
from cosmotension.formats.text import contents, parsing, words
from cosmotension.runs.run import Run

ENDINGS = (
    r"[._]\d+\.txt",
    r"(?<=[/\\])(\d+\.txt|(updated|input)\.yaml|logZ|checkpoint|progress|covmat)",  # `output: folder/`
    r"\.((updated|input|full)\.yaml|logZ|checkpoint|progress|covmat|(minimum|bestfit)(\.txt)?)",
    *polychord.ENDINGS,
)


def _header(path: Path) -> list[str]:
    lines = (words(line.lstrip("# \t")) for line in head(path)[0])
    return next((names for names in lines if names[:2] == ["weight", "minuslogpost"]), [])


def _files(root: Root) -> list[Path]:
    if not root.name:
        return root.numbered("")
    is_part_of_a_run = re.search(r"(^|[._])\d{1,3}$|\.(minimum|bestfit)$", root.name)
    return root.numbered() if is_part_of_a_run else root.chains()


def _above(raw: Root) -> Root:
    """The run's own root, given that of its raw PolyChord files one folder down."""
    return raw.at(Path(raw.text).absolute().parent.parent / raw.name)


def _is_raw(root: Root) -> bool:
    if not polychord.recognise(root.at(root.text)):
        return False
    names = root.find(".paramnames")
    return bool(input_path(_above(root)) or (names and LIKELIHOOD_PREFIX in contents(names)))


def recognise(root: Root) -> bool:
    """Whether the chains have Cobaya's header, or the files are those of a PolyChord run that it drove."""
    files = _files(root)
    return _is_raw(root) or bool(files and (root.stated or any(map(_header, files))))


def read(root: Root) -> Run:
    """The raw nested run if there is one, and otherwise the chains."""
    if _is_raw(root):
        return _read_raw(root, read_input(_above(root)))
    stated = read_input(root)
    _read_best_fit(root, stated.facts)
    # Post-processing gives new weights, which the raw files of the first run do not have.
    if stated.sampler == "polychord" and ".post." not in root.name:
        for folder in filter(None, (stated.raw_folder, f"{root.name}_polychord_raw")):
            raw = root.at(f"{root.folder}{folder}/{root.name}")
            if raw.find("_dead-birth.txt"):
                return _read_raw(raw, stated)
    return _read_chains(root, stated)


def _read_chains(root: Root, stated: CobayaInput) -> Run:
    files, facts = _files(root), stated.facts
    header = next(filter(None, map(_header, files)), [])
    if not {"chi2", "minuslogprior"} <= set(header):
        raise InputError(
            f"{files[0]} lacks Cobaya's header, `# weight minuslogpost ... chi2 ...`. Restore it."
        )
    chi2, prior = header.index("chi2"), header.index("minuslogprior")
    rows = Rows.read(files, [0, 1, prior, chi2], facts)
    rows.first.expect_width(len(header), "its header")
    for table in rows.tables:
        if _header(table.path) != header:
            raise InputError(
                f"{table.path}: its header differs from the other chains'. Is it of another run?"
            )
    log_l = rows.log_l(chi2, -0.5)
    weights = cooled(rows.weights(), -rows[1], log_l - rows[prior])

    facts.names = tuple(header[2:prior])
    facts.sampled = facts.sampled and tuple(name for name in facts.names if name in facts.sampled)
    # Post-processing may have changed the likelihoods. The sums over kinds of data come before `chi2`.
    likelihoods = [name.removeprefix("chi2__") for name in header[chi2 + 1 :] if name.startswith("chi2__")]
    if likelihoods:
        facts.data = {name: facts.data.get(name, "") for name in likelihoods if name != NO_DATA}
    samples = rows.stored(range(2, prior))
    if logged := beside(root, "logZ"):
        with parsing(logged, "Cobaya evidence file"):
            values = load_yaml(logged)
            facts.set_evidence(float(values["logZ"]), float(values["logZstd"]))
    if logged or stated.sampler == "polychord" or (not stated.sampler and looks_nested(log_l, weights)):
        facts.from_nested_sampler = True
        check_weights_die_away(weights, facts)
        return facts.weighted_run(log_l, weights, samples)
    return facts.weighted_run(log_l, weights, samples, rows.chain_per_file())


def _read_best_fit(root: Root, facts: Facts) -> None:
    """The minimiser's one row: at the posterior's peak, or failing that, at the likelihood's."""
    path = beside(root, "minimum.txt") or beside(root, "bestfit.txt")
    if path and "chi2" in (header := _header(path)):
        chi2 = header.index("chi2")
        table = read_table(path, [chi2], may_be_empty=True)
        if len(table):
            facts.best_log_l = float(table.log_l(chi2, -0.5)[0])


def _read_raw(root: Root, stated: CobayaInput) -> Run:
    """PolyChord's own files, whose last derived parameters are the likelihoods."""
    run = polychord.read(root, stated.facts)
    likelihoods = sum(name.startswith(LIKELIHOOD_PREFIX) for name in run.names) or len(stated.likelihoods)
    if not 0 < likelihoods < len(run.names):
        raise InputError(
            f"{root}.paramnames is missing, and no YAML file lists the likelihoods. Restore one."
        )
    return unfolded(run, list(range(-likelihoods, 0)))


FORMAT = Format("cobaya", ENDINGS, recognise, read)
