"""From a root, a folder or any one of a run's files, to the run's format and root."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from cosmotension.core.errors import InputError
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
    ultranest,
)
from cosmotension.formats.chains import numbered
from cosmotension.formats.format import Format, Request
from cosmotension.formats.hdf5 import hdf5_file, holds
from cosmotension.formats.text import find, is_folder

MAX_FOLDER_FILES = 2000
_DEPTH, _LISTED = 2, 8

_NATIVE = Format(
    native.FORMAT,
    ("",),
    lambda request: (
        bool(hdf5_file(request.root)) if request.stated else holds(request.root, "format_version")
    ),
    lambda request: native.read(hdf5_file(request.root) or request.root),
)
# Formats with a mark of their own come before their look-alikes, and a sampler's files before a copy.
_ROOTS = (ultranest, cobaya, polychord, multinest, nested_fit, cosmosis, montepython, getdist)
_SINGLE_FILES = (anesthetic, bilby, nautilus, emcee)
FORMATS: dict[str, Format] = {module.FORMAT.name: module.FORMAT for module in (*_ROOTS, *_SINGLE_FILES)}
FORMATS[_NATIVE.name] = _NATIVE

Found = tuple[Format, str]


def locate(path: str, format: str | None) -> Found:
    if Path(path).suffix.lower() in (".pkl", ".pickle", ".save", ".dill"):
        raise InputError(
            f"{path} is a pickle, which could run any code, so it is never opened. If you trust it, load it "
            "in Python and pass the result to read()."
        )
    finder = _Finder([FORMATS[format]] if format else FORMATS.values(), stated=bool(format))
    if found := finder.of_file(path) if Path(path).is_file() else finder.of_root(path):
        return found
    if Path(path).is_dir():
        runs = finder.in_folder(Path(path))
        if len(runs) == 1:
            return runs[0]
        if runs:
            roots = ", ".join(root for _, root in runs) + (", ..." if len(runs) == _LISTED else "")
            raise InputError(f"{path} holds several runs. Give one of them: {roots}")
    elif Path(f"{path}.gz").is_file() and (found := finder.of_file(f"{path}.gz")):
        return found
    raise _nothing_at(path, format)


class _Finder:
    def __init__(self, formats: Iterable[Format], stated: bool) -> None:
        self.formats, self.stated = list(formats), stated
        self.known: dict[tuple[str, str], bool] = {}

    def _first(self, candidates: Iterable[Found]) -> Found | None:
        """The first candidate that proves itself; failing that, the first that a stated format allows."""
        candidates = list(candidates)
        for format, root in candidates:
            if (format.name, root) not in self.known:
                self.known[format.name, root] = format.recognise(Request(root))
            if self.known[format.name, root]:
                return format, root
        allowed = (
            each for each in candidates if self.stated and each[0].recognise(Request(each[1], stated=True))
        )
        return min(allowed, key=lambda each: len(each[1]), default=None)

    def of_root(self, root: str) -> Found | None:
        if Path(root).is_dir() and is_folder(root):
            return None  # a trailing slash asks for the folder
        return self._first((format, root) for format in self.formats)

    def of_file(self, path: str) -> Found | None:
        name = path if Path(path).is_absolute() or os.sep in path else f".{os.sep}{path}"
        name = name.removesuffix(".gz").removesuffix(".GZ")
        if Path(path).absolute().parent.name in ("results", "info", "chains") and len(Path(path).parts) < 3:
            name = str(Path(name).absolute())  # UltraNest's root lies above
        matches = ((f, re.search(f"(?i:{ending})$", name)) for f in self.formats for ending in f.endings)
        return self._first((format, name[: match.start()]) for format, match in matches if match)

    def in_folder(self, folder: Path) -> list[Found]:
        """The runs in the folder, or else in the nearest level of folders below it that has any."""
        level = [folder]
        for _ in range(_DEPTH + 1):
            listing = list(islice((path for each in level for path in each.iterdir()), MAX_FOLDER_FILES + 1))
            if len(listing) > MAX_FOLDER_FILES:
                raise InputError(
                    f"{folder} holds over {MAX_FOLDER_FILES} files. Give the run's root instead."
                )
            if runs := list(islice(self._distinct(level, sorted(listing)), _LISTED)):
                return runs
            level = [path for path in listing if path.is_dir() and not path.name.startswith(".")]
        return []

    def _distinct(self, folders: list[Path], listing: list[Path]) -> Iterator[Found]:
        seen = set()
        whole = (
            self._first([(ultranest.FORMAT, str(f))]) for f in folders if ultranest.FORMAT in self.formats
        )
        files = (self.of_file(str(p)) for p in listing if p.is_file() and not p.name.startswith("._"))
        for group in (whole, files):
            for found in filter(None, group):
                key = found[0].name, found[1].removesuffix("points").removesuffix(".txt")
                if key not in seen:
                    seen.add(key)
                    yield found


def _nothing_at(path: str, format: str | None) -> InputError:
    if format:
        return InputError(f"{path}: no {format} run is there. Check the path and the format.")
    if Path(path).is_file() and not Path(path).stat().st_size:
        return InputError(f"{path} is empty. Has the sampler written anything yet?")
    if Path(path).is_dir():
        return InputError(
            f"{path}: the folder holds no run that names and headers identify. Give a run's root."
        )
    if Path(path).exists() or find(path, ".txt") or numbered(path):
        return InputError(
            f"{path}: its name and header do not settle its format, or a companion file (such as .paramnames "
            f"or .stats) is missing. State the format in front, as in getdist:{path} "
            f"(formats: {', '.join(sorted(FORMATS))})."
        )
    beside = [each.name for each in islice(Path(path).parent.glob("*"), MAX_FOLDER_FILES)]
    near = difflib.get_close_matches(Path(path).name, beside, n=1, cutoff=0.4)
    hint = f" Did you mean {Path(path).parent / near[0]}?" if near else ""
    return InputError(f"{path}: no such file, folder or root of a run.{hint}")
