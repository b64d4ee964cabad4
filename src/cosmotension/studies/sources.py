"""A study's datasets: built in, or a user's own `file.py:name`."""

import importlib.util
import sys
import traceback
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from cosmotension.core.dataset import Dataset
from cosmotension.core.errors import InputError, unknown
from cosmotension.cosmology.registry import load_dataset

_MODULE_PREFIX = "cosmotension_user_"


class UserDataset(Dataset):
    """A dataset from a user's file. It travels to workers as its address, so it need not be picklable.

    `load` names one loading of a study. Each process runs the file once for each, and so sees any edit.
    """

    _address: tuple[Path, str, str]

    def __init__(self, path: Path, name: str, load: str) -> None:
        module = sys.modules.get(_module_name(path))
        if module is None or module.__load__ != load:
            module = _run_file(path, load)
        usable = {
            key: each for key, each in vars(module).items() if isinstance(each, Dataset) or callable(each)
        }
        if name not in usable:
            raise unknown(
                f"dataset in {path.name}:", name, (key for key in usable if not key.startswith("_"))
            )
        found = usable[name]
        vars(self).update(vars(found if isinstance(found, Dataset) else Dataset(found)), name=name)
        vars(self).update(_address=(path, name, load))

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
    load = uuid.uuid4().hex
    return {
        reference: UserDataset(*addresses[reference], load)
        if reference in addresses
        else load_dataset(reference, exact=exact)
        for reference in dict.fromkeys(references)
    }


def _run_file(path: Path, load: str) -> ModuleType:
    """Run a user's Python file as a module that can import its neighbours."""
    spec = importlib.util.spec_from_file_location(_module_name(path), path)
    if not path.is_file() or spec is None:
        raise unknown(
            f"Python file in {path.parent}:", path.name, (each.name for each in path.parent.glob("*.py"))
        )
    _offer_neighbours(path.parent, load)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    vars(module)["__load__"] = load
    try:
        # Not through the import system, whose bytecode cache misses an edit made within the second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[spec.name]
        raise InputError(f"{_place(error) or path}: {type(error).__name__}: {error}") from error
    return module


@contextmanager
def naming_the_line() -> Iterator[None]:
    """Put the line of a user's file in front of an error that began there."""
    try:
        yield
    except InputError as error:
        if error.__cause__ and (place := _place(error.__cause__)):
            raise InputError(f"{place}: {error}") from error
        raise
    except SystemExit as error:
        raise InputError(f"{_place(error) or 'a likelihood'}: it called exit({error.code!r}).") from None


def _place(error: BaseException) -> str | None:
    """The last line of a user's file that the error passed through."""
    places = [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_MODULE_PREFIX)
    ]
    return places[-1] if places else None


def _offer_neighbours(folder: Path, load: str) -> None:
    """Python would go on using a neighbour as it first was, or another study's of the same name."""
    loads = {
        (Path(str(module.__file__)).parent, module.__load__)
        for name, module in list(sys.modules.items())
        if name.startswith(_MODULE_PREFIX)
    }
    others = {each for each, _ in loads} - {folder}
    stale = others if (folder, load) in loads else {*others, folder}
    for name in {file.stem for file in folder.glob("*.py")} - {"__main__"}:
        if (file := getattr(sys.modules.get(name), "__file__", None)) and Path(file).parent in stale:
            del sys.modules[name]
    # After the installed packages, so that a cobaya.py hides none, and before other studies' folders.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    sys.path.sort(key=lambda entry: Path(entry) in others)


def _module_name(path: Path) -> str:
    return f"{_MODULE_PREFIX}{zlib.crc32(bytes(path)):08x}"
