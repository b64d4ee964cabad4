"""Text as samplers write it: perhaps compressed, with Fortran's numbers."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from cosmotension.core.errors import InputError
from cosmotension.formats import tuning

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}

# Fortran may write D for E, and drops the letter from an exponent of three digits.
_FORTRAN = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:[dD]([+-]?\d+)|([+-]\d{3}))")


def number(word: str) -> float:
    """`float`, with Fortran's exponents."""
    word = word.replace("−", "-")
    if "_" in word or not word.isascii():
        raise ValueError(word)
    try:
        return float(word)
    except ValueError:
        if match := _FORTRAN.fullmatch(word.strip()):
            return float(f"{match[1]}e{match[2] or match[3]}")
        raise


def words(line: str) -> list[str]:
    """What lies between a line's spaces, commas, semicolons and quotes."""
    return re.findall(r'[^\s,;"]+', line)


def is_number(word: str) -> bool:
    """Whether `number` can read it."""
    try:
        number(word)
    except ValueError:
        return False
    return True


def unpacked_name(name: str) -> str:
    """A file's name without the suffix of its compression."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in _OPENERS else name


def refuse_pointer(path: Path) -> None:
    """Refuse the small stand-in that a clone without Git LFS has in place of a large file."""
    if path.stat().st_size < 1024 and path.read_bytes().startswith(b"version https://git-lfs."):
        raise InputError(f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull` to fetch it.")


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    """A file as text, decompressed if its suffix says so."""
    refuse_pointer(path)
    opener = _OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} cannot be read: {error}.") from error


def contents(path: Path, limit: int = tuning.MAX_COMPANION_CHARACTERS) -> str:
    """The whole of a file of at most `limit` characters."""
    too_long = InputError(f"{path} is longer than the limit of {limit:,} characters for such a file.")
    if path.stat().st_size > limit:
        raise too_long
    piece = tuning.BLOCK_CHARACTERS
    with opened(path) as stream:  # one read would reserve memory for the whole limit
        text = "".join(islice(iter(lambda: stream.read(piece), ""), limit // piece + 1))
    if len(text) > limit:
        raise too_long
    if "\0" in text:
        raise InputError(f"{path} is damaged, or is not UTF-8 text. Save it as UTF-8.")
    return text


def entries(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of a small file that are neither blank nor comments, with their numbers."""
    for count, line in enumerate(contents(path).split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield count, line.strip()


@contextmanager
def parsing(path: Path | str, kind: str) -> Iterator[None]:
    """Report what goes wrong while picking a structured file apart as a fault of that file."""
    try:
        yield
    except InputError:
        raise
    except (
        EOFError,
        zipfile.BadZipFile,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OSError,
        RuntimeError,
        OverflowError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise InputError(f"{path} is not a whole {kind}: {cause}.") from error
