"""From a root, a folder or any one of a run's files, to the run's format and root."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from cosmotension.core.errors import InputError, nearest
from cosmotension.formats import (
    anesthetic,
    arviz,
    bilby,
    cobaya,
    cosmosis,
    emcee,
    getdist,
    montepython,
    multinest,
    native,
    nautilus,
    nested_fit,
    plain,
    polychord,
    tuning,
    ultranest,
)
from cosmotension.formats.columns import HOW_TO_STATE
from cosmotension.formats.hdf5 import hdf5_file
from cosmotension.formats.root import Format, Root
from cosmotension.formats.text import unpacked_name

_NATIVE = Format(
    native.FORMAT,
    ("",),
    lambda root: bool(hdf5_file(root, "/" if root.stated else "format_version")),
    lambda root: native.read(hdf5_file(root, "format_version") or hdf5_file(root) or root.text),
)
# Formats with a mark of their own come before their look-alikes, and a sampler's files before a copy.
_ROOTS = (ultranest, cobaya, montepython, polychord, multinest, nested_fit, cosmosis, getdist)
# What we write comes last, so that it hides no other program's run of the same name.
_SINGLE_FILES = (*(module.FORMAT for module in (bilby, arviz, nautilus, emcee, plain, anesthetic)), _NATIVE)
_KNOWN_BY_COMPANIONS = (getdist.FORMAT, montepython.FORMAT)
FORMATS = {format.name: format for format in (*(module.FORMAT for module in _ROOTS), *_SINGLE_FILES)}

Found = tuple[Format, Root]


def find_run(path: str, format: str | None) -> Found:
    """The one run that a path names."""
    if Path(path).suffix.lower() in (".pkl", ".pickle", ".save", ".dill"):
        raise InputError(
            f"{path} is a pickle, which could run any code, so it is never opened. If you trust it, load it "
            "in Python and pass the result to read()."
        )
    given = Root(path)
    runs = _stated(given, FORMATS[format]) if format else _Finder(given, FORMATS.values()).runs()
    if len(runs) > 1:
        roots = [root.text for _, root in runs] + ["..."] * (len(runs) == tuning.RUNS_LISTED)
        raise InputError(f"{path} holds several runs. Give one of them: {', '.join(roots)}")
    if not runs:
        raise _nothing_at(given, format)
    return runs[0]


def _stated(given: Root, format: Format) -> list[Found]:
    """The runs of a stated format. It settles what the files leave open, but not what they prove."""
    if runs := _Finder(given, [format]).runs():
        return [(format, replace(root, stated=True)) for _, root in runs]
    others = [] if Path(given.text).is_dir() else _Finder(given, FORMATS.values()).runs()
    if others and others[0][0] not in _KNOWN_BY_COMPANIONS:
        return others
    return _Finder(replace(given, stated=True), [format]).runs() or others


class _Finder:
    """Looks for runs of some formats at one path."""

    def __init__(self, given: Root, formats: Iterable[Format]) -> None:
        self.given, self.formats = given, list(formats)
        self.endings = [(each, re.compile(f"(?i:{end})$")) for each in self.formats for end in each.endings]
        self.recognised: dict[tuple[str, str], bool] = {}

    def runs(self) -> list[Found]:
        """A sampler's own files come before a folder's, and those before a single file without its suffix."""
        text, path = self.given.text, Path(self.given.text)
        if path.is_file():
            return self._of_file(text)
        formats = self.formats if self.given.name else []  # a trailing slash asks for the folder
        return (
            self._first((format, text) for format in formats if format not in _SINGLE_FILES)
            or (self._in_folder(path) if path.is_dir() else [])
            or self._first((format, text) for format in formats if format in _SINGLE_FILES)
            or (self._of_file(text) if self.given.find() else [])
        )

    def _first(self, candidates: Iterable[tuple[Format, str]]) -> list[Found]:
        """The first candidate that is recognised, if any is. A stated format takes the shortest root."""
        if self.given.stated:
            candidates = sorted(candidates, key=lambda candidate: len(candidate[1]))
        for format, text in candidates:
            root = replace(self.given, text=text)
            if (format.name, text) not in self.recognised:
                self.recognised[format.name, text] = format.recognise(root)
            if self.recognised[format.name, text]:
                return [(format, root)]
        return []

    def _of_file(self, path: str) -> list[Found]:
        name = unpacked_name(path if os.sep in path else f".{os.sep}{path}")
        if len(Path(path).parts) < 3 and Path(path).absolute().parent.name in ("results", "info", "chains"):
            name = str(Path(name).absolute())  # UltraNest's root lies above
        matches = ((format, ending.search(name)) for format, ending in self.endings)
        candidates = [(format, name[: match.start()]) for format, match in matches if match]
        return self._first((format, root) for format, root in candidates if not self._is_stray(name, root))

    def _is_stray(self, name: str, root: str) -> bool:
        """Whether a file only looks like one of the root's chains, as `run_2018.txt` may."""
        number = re.fullmatch(r"[_.](\d{4,})\.txt", name[len(root) :])
        return bool(
            number
            and not root.endswith("_")
            and self.given.at(name).find() not in self.given.at(root).numbered()
        )

    def _in_folder(self, folder: Path) -> list[Found]:
        """The runs in the folder, or else in the nearest level of folders below it that has any."""
        level, limit = [folder], tuning.MAX_FOLDER_FILES
        nearest_tables: list[Found] = []
        for _ in range(tuning.FOLDER_DEPTH + 1):
            listing = list(islice((path for each in level for path in each.iterdir()), limit + 1))
            if len(listing) > limit:
                raise InputError(f"{folder} holds over {limit:,} files. Give the run's root instead.")
            tables: list[Found] = []  # they lie beside many runs, so they count only where there is none
            runs: list[Found] = []
            for found in self._distinct(level, sorted(listing)):
                (tables if found[0] is plain.FORMAT else runs).append(found)
                if len(runs) == tuning.RUNS_LISTED:
                    break
            if runs:
                return runs
            nearest_tables = nearest_tables or tables[: tuning.RUNS_LISTED]
            level = [path for path in listing if path.is_dir() and not path.name.startswith(".")]
        return nearest_tables

    def _distinct(self, folders: list[Path], listing: list[Path]) -> Iterator[Found]:
        seen = set()
        whole = (
            self._first([(ultranest.FORMAT, str(each))])
            for each in folders
            if ultranest.FORMAT in self.formats
        )
        files = (
            self._of_file(str(path)) for path in listing if path.is_file() and not path.name.startswith("._")
        )
        for group in (whole, files):
            for format, root in chain.from_iterable(group):
                key = format.name, root.text.removesuffix("points").removesuffix(".txt").rstrip("-")
                if key not in seen:
                    seen.add(key)
                    yield format, root


def _nothing_at(given: Root, format: str | None) -> InputError:
    path = Path(given.text)
    if path.is_file() and not path.stat().st_size:
        return InputError(f"{given} is empty. Has the sampler written anything yet?")
    if given.numbered() or re.search(r"[_.]\d+\.txt$", unpacked_name(given.name)):
        return InputError(
            f"{given}: no header or companion file (such as .paramnames) says what its columns are. If they "
            f"are GetDist's (weight, −log posterior, parameters), give getdist:{given}. "
            f"Or read one file as a table. {HOW_TO_STATE}."
        )
    if file := given.find() or given.find(".txt"):
        return InputError(
            f"{file} is not a run that we can identify: no header names each column and one as log L, "
            f"or a companion file is missing. {HOW_TO_STATE}. For a sampler's own file, put the "
            "sampler in front, as in polychord:FILE."
        )
    if format:
        return InputError(f"{given}: no {format} run is there. Check the path and the format.")
    if path.is_dir():
        return InputError(
            f"{given}: the folder holds no run that names and headers identify. Give a run's root."
        )
    beside = [each.name for each in islice(path.parent.glob("*"), tuning.MAX_FOLDER_FILES)]
    near = nearest(path.name, beside)
    hint = f" Did you mean {path.parent / near}?" if near else ""
    return InputError(f"{given}: no such file, folder or root of a run.{hint}")
