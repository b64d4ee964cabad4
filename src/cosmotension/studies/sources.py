"""A study's datasets: built in, or a user's own `file.py:name`."""

import importlib.util
import sys
import traceback
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any

from cosmotension.cosmology.registry import load_dataset
from cosmotension.model.dataset import Dataset
from cosmotension.model.errors import InputError, unknown


class UserDataset(Dataset):
    """A dataset from a user's file. It travels to workers as its address, so it need not be picklable."""

    _address: tuple[Path, str]

    def __init__(self, path: Path, name: str) -> None:
        module = sys.modules.get(_module_name(path)) or run_file(path)
        usable = {
            key: each for key, each in vars(module).items() if isinstance(each, Dataset) or callable(each)
        }
        if name not in usable:
            raise unknown(
                f"dataset in {path.name}:", name, (key for key in usable if not key.startswith("_"))
            )
        found = usable[name]
        vars(self).update(vars(found if isinstance(found, Dataset) else Dataset(found)), name=name)
        vars(self).update(_address=(path, name))

    def __reduce__(self) -> tuple[Any, ...]:
        return UserDataset, self._address


def load_sources(references: list[str], folder: Path, *, exact: bool) -> dict[str, Dataset]:
    """Each reference's dataset. Users' files lie relative to `folder`, and each is run afresh, once."""
    addresses = {}
    for reference in references:
        file, colon, name = reference.rpartition(":")
        if colon:
            addresses[reference] = (folder / Path(file).expanduser()).resolve(), name.strip()
        elif reference.endswith(".py"):
            raise InputError(f"say which dataset in {reference} to use, as in {reference}:name.")
    for path in dict.fromkeys(path for path, _ in addresses.values()):
        run_file(path)
    return {
        reference: UserDataset(*addresses[reference])
        if reference in addresses
        else load_dataset(reference, exact=exact)
        for reference in dict.fromkeys(references)
    }


def run_file(path: Path) -> ModuleType:
    """Run a user's Python file as a module that can import its neighbours."""
    spec = importlib.util.spec_from_file_location(_module_name(path), path)
    if not path.is_file() or spec is None:
        raise unknown(
            f"Python file in {path.parent}:", path.name, (each.name for each in path.parent.glob("*.py"))
        )
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Not through the import system, whose bytecode cache misses an edit made within the second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[spec.name]
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
    return module


def _module_name(path: Path) -> str:
    return f"cosmotension_user_{zlib.crc32(bytes(path)):08x}"
