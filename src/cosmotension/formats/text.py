"""Text as samplers write it: perhaps gzipped, with Fortran's numbers."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from cosmotension.core.errors import InputError

MAX_COMPANION_CHARACTERS = 20_000_000
_PIECE = 1 << 16

# Fortran may write D for E, and drops the letter from an exponent of three digits.
_FORTRAN = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:[dD]([+-]?\d+)|([+-]\d{3}))")


def number(word: str) -> float:
    """`float`, with Fortran's exponents."""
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
    try:
        number(word)
    except ValueError:
        return False
    return True


def find(root: str | Path, ending: str = "") -> Path | None:
    """The file named `root` + `ending`, or its gzipped copy. Extensions may be in capitals."""
    stem, dot, extension = ending.rpartition(".")
    endings = dict.fromkeys([ending, stem + dot + extension.upper()])
    names = (f"{root}{each}{packed}" for each in endings for packed in ("", ".gz", ".GZ"))
    return next((Path(name) for name in names if os.path.isfile(name)), None)  # noqa: PTH113 - quicker


def is_folder(root: str) -> bool:
    """Whether a root ends in a slash."""
    return Path(f"{root}_").name == "_"


def need(root: str | Path, ending: str, purpose: str) -> Path:
    """As `find`, for a file that the run cannot do without."""
    if path := find(root, ending):
        return path
    raise InputError(
        f"{root}{ending} is missing, and it holds {purpose}. Put it beside the run's other files."
    )


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as stream:
            yield stream
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}.") from error


def contents(path: Path, limit: int = MAX_COMPANION_CHARACTERS) -> str:
    """The whole of a small file."""
    with opened(path) as stream:  # one read would reserve memory for the whole limit
        text = "".join(islice(iter(lambda: stream.read(_PIECE), ""), limit // _PIECE + 1))
    if len(text) > limit:
        raise InputError(f"{path} is longer than the limit of {limit:,} characters for such a file.")
    if "\0" in text:
        raise InputError(f"{path} is damaged, or is not UTF-8 text. Save it as UTF-8.")
    return text


def entries(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of a small file that are neither blank nor comments, with their numbers."""
    for count, line in enumerate(contents(path).split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield count, line.strip()


@contextmanager
def understood(path: Path | str, kind: str) -> Iterator[None]:
    """Report what goes wrong while picking a structured file apart as a fault of that file."""
    try:
        yield
    except InputError:
        raise
    except (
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
