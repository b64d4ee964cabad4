"""A run's root, which begins the names of all its files, and what a format's module provides."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cosmotension.core.errors import InputError
from cosmotension.formats import tuning
from cosmotension.formats.text import unpacked_name
from cosmotension.runs.run import Run


class Listing:
    """The files of a folder, found whatever their compression and the letter case of their extension."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        self.files: dict[str, str] = {}
        if self.folder.is_dir():
            with os.scandir(self.folder) as entries:
                names = sorted(entry.name for entry in entries if entry.is_file())
            # A plain file sorts before its compressed copy, and is preferred.
            self.files = {_key(name): name for name in reversed(names) if not name.startswith("._")}

    def find(self, name: str) -> Path | None:
        """The file of this name."""
        found = self.files.get(_key(name))
        return self.folder / found if found else None

    def matching(self, pattern: str) -> list[Path]:
        """The files whose plain names match, in order."""
        return [self.folder / self.files[key] for key in sorted(self.files) if re.fullmatch(pattern, key)]

    @cached_property
    def numbered(self) -> dict[str, dict[int, str]]:
        """By what precedes their number, the text files that have no `.paramnames` of their own."""
        groups: dict[str, dict[int, str]] = defaultdict(dict)
        for key, name in self.files.items():
            match = re.fullmatch(r"((.*?)(\d{1,9}))\.txt", key)
            if match and f"{match[1]}.paramnames" not in self.files:
                groups[match[2]][int(match[3])] = name
        return groups


@dataclass(frozen=True)
class Root:
    """`text` is not a path, because a prefix such as MultiNest's `chains/` may end in a slash."""

    text: str
    stated: bool = False
    """The user named the format, so it need not be proved."""
    listings: dict[str, Listing] = field(default_factory=dict, compare=False, repr=False)
    """Shared between related roots, so that each folder is listed once."""

    def __str__(self) -> str:
        return self.text

    @cached_property
    def name(self) -> str:
        """What follows the last slash: nothing, if the root is a folder's."""
        return os.path.split(self.text)[1]

    @property
    def folder(self) -> "Root":
        """The root of the folder that holds the run's files."""
        return self.at(self.text.removesuffix(self.name))

    @cached_property
    def listing(self) -> Listing:
        """The files of that folder."""
        folder = os.path.split(self.text)[0]
        if folder not in self.listings:
            self.listings[folder] = Listing(folder)
        return self.listings[folder]

    def at(self, text: str | Path) -> "Root":
        """Another root, whose format is not stated."""
        return Root(str(text), listings=self.listings)

    def find(self, ending: str = "") -> Path | None:
        """The file whose name is the root and then `ending`."""
        whole = self.at(self.text + ending) if "/" in ending else None
        return whole.find() if whole else self.listing.find(self.name + ending)

    def need(self, ending: str, purpose: str) -> Path:
        """As `find`, for a file that the run cannot do without."""
        if path := self.find(ending):
            return path
        raise InputError(
            f"{self}{ending} is missing, and it holds {purpose}. Put it beside the run's other files."
        )

    def numbered(self, *separators: str) -> list[Path]:
        """The chain files `root_1.txt`, `root_2.txt` and so on, with any of these before the number."""
        groups = [self.listing.numbered.get(self.name + separator, {}) for separator in separators or "_."]
        paths, last = [], 0
        for count, name in sorted(pair for group in groups for pair in group.items()):
            if count > last + tuning.CHAIN_NUMBER_GAP:
                break
            paths.append(self.listing.folder / name)
            last = count
        return paths

    def chains(self, *separators: str) -> list[Path]:
        """The numbered chain files, or else the one file `root.txt`."""
        lone = self.find(".txt")
        return self.numbered(*separators) or ([lone] if lone else [])


@dataclass(frozen=True)
class Format:
    """One program's way of storing a run."""

    name: str
    endings: tuple[str, ...]
    """Patterns for what follows the root in the names of a run's files."""
    recognise: Callable[[Root], bool]
    """Whether the root is of this format, by names and headers alone."""
    read: Callable[[Root], Run]


def _key(name: str) -> str:
    stem, dot, extension = unpacked_name(name).rpartition(".")
    return f"{stem}.{extension.lower()}" if dot else extension
