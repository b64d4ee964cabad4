"""Datasets from users' own Python files and Cobaya inputs, and the lines of those files in messages."""

import hashlib
import runpy
import sys
import traceback
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from cosmotension.core.cobaya_model import cobaya_dataset
from cosmotension.core.dataset import Dataset
from cosmotension.core.errors import InputError, unknown

COBAYA_SUFFIXES = (".yaml", ".yml")

_MODULE_PREFIX = "cosmotension_user_"


@dataclass(frozen=True)
class Address:
    """Where a user's dataset is. Each process runs the file once per `loading`, and so sees any edit."""

    path: Path
    name: str
    loading: str


class UserDataset(Dataset):
    """A dataset that travels to workers as its address, so that its code need not be picklable."""

    address: Address

    def __reduce__(self) -> tuple[Any, ...]:
        return load_user_dataset, (self.address,)


def load_user_dataset(address: Address) -> Dataset:
    """The dataset or the log-likelihood at an address, as a `UserDataset` that keeps its own class too."""
    namespace = vars(_module(address))
    usable = [name for name, each in namespace.items() if isinstance(each, Dataset) or callable(each)]
    if address.name not in usable:
        public = (name for name in usable if not name.startswith("_"))
        raise unknown(f"dataset in {address.path.name}:", address.name, public)
    found = namespace[address.name]
    original = found if isinstance(found, Dataset) else Dataset(found)
    dataset: Dataset = object.__new__(type(type(original).__name__, (UserDataset, type(original)), {}))
    vars(dataset).update(vars(original), name=address.name, address=address)
    return dataset


def code_digest(datasets: Iterable[Dataset]) -> str:
    """A digest of users' files and of the Python files beside them, or "" if there are none."""
    own = {each.address.path for each in datasets if isinstance(each, UserDataset)}
    files = sorted(own.union(file for path in own for file in path.parent.glob("*.py") if file.is_file()))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16] if files else ""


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


def _module(address: Address) -> ModuleType:
    """A user's file as a module that can import its neighbours."""
    path, name = address.path, f"{_MODULE_PREFIX}{zlib.crc32(bytes(address.path)):08x}"
    if name in sys.modules and sys.modules[name].__loading__ == address.loading:
        return sys.modules[name]
    if not path.is_file():
        beside = (each.name for each in path.parent.glob(f"*{path.suffix}"))
        raise unknown(f"file in {path.parent}:", path.name, beside)
    _offer_neighbours(path.parent, address.loading)
    try:
        if path.suffix.lower() in COBAYA_SUFFIXES:
            namespace = {address.name: cobaya_dataset(path), "__file__": str(path)}
        else:
            namespace = runpy.run_path(str(path), run_name=name)
    except (Exception, SystemExit) as error:
        raise InputError(f"{_place(error) or path}: {type(error).__name__}: {error}") from error
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(namespace, __loading__=address.loading)
    return module


def _offer_neighbours(folder: Path, loading: str) -> None:
    """Python would go on using a neighbour as it first was, or another study's of the same name."""
    loaded = [module for name, module in list(sys.modules.items()) if name.startswith(_MODULE_PREFIX)]
    earlier = {(Path(str(module.__file__)).parent, module.__loading__) for module in loaded}
    others = {each for each, _ in earlier} - {folder}
    stale = others if (folder, loading) in earlier else {*others, folder}
    for name in {file.stem for file in folder.glob("*.py")} - {"__main__"}:
        if (file := getattr(sys.modules.get(name), "__file__", None)) and Path(file).parent in stale:
            del sys.modules[name]
    # After the installed packages, so that a cobaya.py hides none, and before other studies' folders.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    sys.path.sort(key=lambda entry: Path(entry) in others)


def _place(error: BaseException) -> str | None:
    """The last line of a user's file that the error passed through."""
    places = [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_MODULE_PREFIX)
    ]
    return places[-1] if places else None
