"""The collaborations' data files: pinned to a commit, checksummed, and fetched on first use."""

import os
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from cosmotension.core.errors import InputError
from cosmotension.core.progress import bar

HOST = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 30


class Source(NamedTuple):
    sha256: str
    address: str  # repository, commit and path


@cache
def sources() -> dict[str, Source]:
    """Every pinned file, by its path in the cache."""
    lines = (files("cosmotension.cosmology") / "sources.txt").read_text().splitlines()[1:]
    return {name: Source(sha256, address) for name, sha256, address in map(str.split, lines)}


def cache_folder() -> Path:
    """`COSMOTENSION_DATA`, or else the user's cache."""
    import pooch

    return Path(os.environ.get("COSMOTENSION_DATA") or pooch.os_cache("cosmotension")).expanduser()


def is_cached(name: str) -> bool:
    """Whether the cache holds this file, unaltered."""
    import pooch

    path = cache_folder() / name
    return path.is_file() and bool(pooch.file_hash(path) == sources()[name].sha256)


def fetch(name: str, *, host: str = HOST) -> Path:
    """The checked file `name`, which is downloaded if the cache lacks it or holds an altered copy."""
    path = cache_folder() / name
    if is_cached(name):
        return path
    import pooch

    sha256, address = sources()[name]
    url = f"{host}/{address}"
    new_folders = [folder for folder in path.parents if not folder.exists()]
    bar = _ProgressBar(path.name)
    try:
        downloader = pooch.HTTPDownloader(progressbar=bar, timeout=TIMEOUT_SECONDS, chunk_size=1 << 16)
        pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()
        problem = f"{path} has been altered, and could not be replaced" if path.exists() else "no download"
        raise InputError(
            f"{name}: {problem} ({error}).\n"
            f"To place it by hand, save {url} as {path}; its SHA-256 is {sha256}. "
            "`cosmotension datasets --json` lists every file, and COSMOTENSION_DATA names another folder."
        ) from error
    finally:
        bar.close()
    return path


class _ProgressBar:
    """A Rich bar behind the interface that pooch drives."""

    def __init__(self, label: str) -> None:
        from rich.progress import DownloadColumn

        self._progress = bar(DownloadColumn())
        self._task = self._progress.add_task(label)
        self.total: int | None = None

    def update(self, size: int) -> None:
        self._progress.start()
        self._progress.update(self._task, total=self.total or None, advance=size)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.stop()
