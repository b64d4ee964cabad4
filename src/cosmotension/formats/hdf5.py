"""Opening other programs' HDF5 files, and telling them apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cosmotension.formats.root import Root
from cosmotension.formats.text import parsing

_SIGNATURE = b"\x89HDF\r\n\x1a\n"


@contextmanager
def opened_hdf5(path: Path | str, kind: str) -> Iterator[Any]:
    """An HDF5 file, opened as plain bytes so that a sampler which still holds it is no obstacle."""
    import h5py

    with parsing(path, kind), Path(path).open("rb") as stream, h5py.File(stream, "r") as file:
        yield file


def hdf5_file(root: Root) -> Path | None:
    """The HDF5 file that `root` names, with or without its suffix."""
    for path in filter(None, map(root.find, ("", ".h5", ".hdf5"))):
        with path.open("rb") as file:
            if file.read(len(_SIGNATURE)) == _SIGNATURE or path.suffix in (".h5", ".hdf5"):
                return path
    return None


def holds(root: Root, member: str) -> bool:
    """Whether `root` names an HDF5 file that has this group, dataset or attribute."""
    if not (path := hdf5_file(root)):
        return False
    with opened_hdf5(path, "HDF5 file") as file:
        return member in file or member in file.attrs
