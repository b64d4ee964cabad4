"""Which kind of thing each side of a comparison is."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cosmotension.core.dataset import Dataset
from cosmotension.core.errors import InputError, nearest
from cosmotension.cosmology.data import DATASET_NAMES
from cosmotension.formats.locate import find_run
from cosmotension.formats.read import read
from cosmotension.runs.run import Run
from cosmotension.studies.sides.published import Published

BUILT_IN_PREFIX = "builtin:"


@dataclass(frozen=True)
class BuiltIn:
    """Built-in datasets, to be taken together."""

    names: tuple[str, ...]


Side = Run | Published | BuiltIn


def side_of(given: object, burn_in: float | None) -> Side:
    """A run, a published number or built-in data, from what a user gave."""
    datasets: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    if datasets and all(isinstance(each, Dataset) for each in datasets):
        if not all(each.key and each.theory != "camb" for each in datasets):
            raise InputError(
                "compare samples only built-in data, on its emulators. Pass a run from sample()."
            )
        return BuiltIn(tuple(each.key for each in datasets))
    if not isinstance(given, str):
        return read(given, burn_in=burn_in)
    names = tuple(name.strip().lower() for name in re.split("[+,]", given.removeprefix(BUILT_IN_PREFIX)))
    if given.startswith(BUILT_IN_PREFIX):
        return BuiltIn(names)
    if set(names) <= set(DATASET_NAMES):
        if _is_on_disk(given):
            raise InputError(
                f"{given} is both a built-in dataset and a run in this folder. Write .{os.sep}{given} "
                f"for the run, or {BUILT_IN_PREFIX}{given} for the dataset."
            )
        return BuiltIn(names)
    if Published.is_meant(given) and not _is_on_disk(given):
        return Published.parse(given)
    try:
        return read(given, burn_in=burn_in)
    except InputError as error:
        meant = [name if name in DATASET_NAMES else nearest(name, DATASET_NAMES, 0.6) or "" for name in names]
        if all(meant) and not _is_on_disk(given):
            raise InputError(f"{error} Or did you mean the built-in {'+'.join(meant)}?") from error
        raise


def _is_on_disk(text: str) -> bool:
    try:
        return Path(text).exists() or bool(find_run(text, None))
    except (InputError, OSError):
        return False
