"""From a root, a folder or any one of a run's files, to the run's format and root."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from cosmotension.core.errors import InputError, nearest
from cosmotension.formats import (
    anesthetic,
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
    polychord,
    tuning,
    ultranest,
)
from cosmotension.formats.hdf5 import hdf5_file, holds
from cosmotension.formats.root import Format, Root
from cosmotension.formats.text import unpacked_name

_NATIVE = Format(
    native.FORMAT,
    ("",),
    lambda root: bool(hdf5_file(root)) if root.stated else holds(root, "format_version"),
    lambda root: native.read(hdf5_file(root) or root.text),
)
# Formats with a mark of their own come before their look-alikes, and a sampler's files before a copy.
_ROOTS = (ultranest, cobaya, polychord, multinest, nested_fit, cosmosis, montepython, getdist)
_SINGLE_FILES = (anesthetic, bilby, nautilus, emcee)
FORMATS: dict[str, Format] = {module.FORMAT.name: module.FORMAT for module in (*_ROOTS, *_SINGLE_FILES)}
FORMATS[_NATIVE.name] = _NATIVE

Found = tuple[Format, Root]


def locate(path: str, format: str | None) -> Found:
    """The one run that a path names."""
    if Path(path).suffix.lower() in (".pkl", ".pickle", ".save", ".dill"):
        raise InputError(
            f"{path} is a pickle, which could run any code, so it is never opened. If you trust it, load it "
            "in Python and pass the result to read()."
        )
    given = Root(path)
    runs = _Finder(given, [FORMATS[format]] if format else FORMATS.values(), stated=bool(format)).runs()
    if len(runs) > 1:
        roots = ", ".join(root.text for _, root in runs) + (
            ", ..." if len(runs) == tuning.RUNS_LISTED else ""
        )
        raise InputError(f"{path} holds several runs. Give one of them: {roots}")
    if not runs:
        raise _nothing_at(given, format)
    return runs[0]


class _Finder:
    """Looks for runs of some formats at one path."""

    def __init__(self, given: Root, formats: Iterable[Format], stated: bool) -> None:
        self.given, self.formats, self.stated = given, list(formats), stated
        self.endings = [(each, re.compile(f"(?i:{end})$")) for each in self.formats for end in each.endings]
        self.proved: dict[tuple[str, str], bool] = {}

    def runs(self) -> list[Found]:
        path = Path(self.given.text)
        found = None
        if self.given.name and not path.is_file():  # a trailing slash asks for the folder
            found = self._first((format, self.given.text) for format in self.formats)
        if not found and not path.is_dir() and self.given.find():
            found = self._of_file(self.given.text)
        return [found] if found else self._in_folder(path) if path.is_dir() else []

    def _first(self, candidates: Iterable[tuple[Format, str]]) -> Found | None:
        """The first candidate that proves itself; failing that, the shortest that a stated format allows."""
        allowed = []
        for format, text in candidates:
            if (format.name, text) not in self.proved:
                self.proved[format.name, text] = format.recognise(self.given.at(text))
            if self.proved[format.name, text] or self.stated:
                root = replace(self.given, text=text, stated=self.stated)
                if self.proved[format.name, text]:
                    return format, root
                if format.recognise(root):
                    allowed.append((format, root))
        return min(allowed, key=lambda found: len(found[1].text), default=None)

    def _of_file(self, path: str) -> Found | None:
        name = unpacked_name(path if os.sep in path else f".{os.sep}{path}")
        if len(Path(path).parts) < 3 and Path(path).absolute().parent.name in ("results", "info", "chains"):
            name = str(Path(name).absolute())  # UltraNest's root lies above
        matches = ((format, ending.search(name)) for format, ending in self.endings)
        return self._first((format, name[: match.start()]) for format, match in matches if match)

    def _in_folder(self, folder: Path) -> list[Found]:
        """The runs in the folder, or else in the nearest level of folders below it that has any."""
        level, limit = [folder], tuning.MAX_FOLDER_FILES
        for _ in range(tuning.FOLDER_DEPTH + 1):
            listing = list(islice((path for each in level for path in each.iterdir()), limit + 1))
            if len(listing) > limit:
                raise InputError(f"{folder} holds over {limit:,} files. Give the run's root instead.")
            if runs := list(islice(self._distinct(level, sorted(listing)), tuning.RUNS_LISTED)):
                return runs
            level = [path for path in listing if path.is_dir() and not path.name.startswith(".")]
        return []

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
            for format, root in filter(None, group):
                key = format.name, root.text.removesuffix("points").removesuffix(".txt")
                if key not in seen:
                    seen.add(key)
                    yield format, root


def _nothing_at(given: Root, format: str | None) -> InputError:
    path = Path(given.text)
    if format:
        return InputError(f"{given}: no {format} run is there. Check the path and the format.")
    if path.is_file() and not path.stat().st_size:
        return InputError(f"{given} is empty. Has the sampler written anything yet?")
    if path.is_dir():
        return InputError(
            f"{given}: the folder holds no run that names and headers identify. Give a run's root."
        )
    if path.exists() or given.chains():
        return InputError(
            f"{given}: its name and header do not settle its format, or a companion file (such as "
            f".paramnames or .stats) is missing. State the format in front, as in getdist:{given} "
            f"(formats: {', '.join(sorted(FORMATS))})."
        )
    beside = [each.name for each in islice(path.parent.glob("*"), tuning.MAX_FOLDER_FILES)]
    near = nearest(path.name, beside)
    hint = f" Did you mean {path.parent / near}?" if near else ""
    return InputError(f"{given}: no such file, folder or root of a run.{hint}")
