"""Opening other programs' HDF5 files, and telling them apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cosmotension.formats.root import Root
from cosmotension.formats.text import parsing, refuse_pointer

_SUFFIXES = (".h5", ".hdf5", ".nc")
_SIGNATURE = b"\x89HDF\r\n\x1a\n"


@contextmanager
def opened_hdf5(path: Path | str, kind: str) -> Iterator[Any]:
    """An HDF5 file, opened as plain bytes so that a sampler which still holds it is no obstacle."""
    import h5py

    refuse_pointer(Path(path))
    with parsing(path, kind), Path(path).open("rb") as stream, h5py.File(stream, "r") as file:
        yield file


def hdf5_file(root: Root, member: str = "/") -> Path | None:
    """The HDF5 file that `root` names, with or without its suffix, if it has this member or attribute."""
    for path in filter(None, map(root.find, ("", *_SUFFIXES))):
        with path.open("rb") as stream:
            is_hdf5 = stream.read(len(_SIGNATURE)) == _SIGNATURE or path.suffix in _SUFFIXES
        if is_hdf5:
            with opened_hdf5(path, "HDF5 file") as file:
                if member in file or member in file.attrs:
                    return path
    return None
