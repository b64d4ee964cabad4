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
RETRIES = 3  # after pauses of 1, 2 and 3 seconds


class Source(NamedTuple):
    url: str
    sha256: str


@cache
def sources() -> dict[str, Source]:
    """Every pinned file, by its path in the cache."""
    lines = (files("cosmotension.cosmology") / "sources.txt").read_text().splitlines()[1:]
    return {name: Source(f"{HOST}/{address}", sha256) for name, sha256, address in map(str.split, lines)}


def cache_folder() -> Path:
    """`COSMOTENSION_DATA`, or else the user's cache."""
    import pooch

    return Path(os.environ.get("COSMOTENSION_DATA") or pooch.os_cache("cosmotension")).expanduser()


def is_cached(name: str) -> bool:
    """Whether the cache holds this file, unaltered."""
    import pooch

    path = cache_folder() / name
    return path.is_file() and bool(pooch.file_hash(path) == sources()[name].sha256)


def fetch(name: str) -> Path:
    """The checked file `name`, which is downloaded if the cache lacks it or holds an altered copy."""
    import pooch

    path, (url, sha256) = cache_folder() / name, sources()[name]
    new_folders = [folder for folder in path.parents if not folder.exists()]
    store = pooch.create(
        cache_folder(), "", registry={name: sha256}, urls={name: url}, retry_if_failed=RETRIES
    )
    try:
        store.fetch(name, downloader=_download)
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
    return path


def _download(url: str, temporary: str, store: object) -> None:
    import pooch

    Path(temporary).unlink()  # pooch made it private; made anew, it follows the umask
    with bar() as progress:
        progress.add_task(f"Downloading {Path(url).name}", total=None)
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=1 << 16)(url, temporary, store)
