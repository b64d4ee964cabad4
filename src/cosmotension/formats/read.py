"""Read a run from any supported sampler's files or results."""

import os
import re
from numbers import Real
from pathlib import Path

from cosmotension.core.errors import InputError, unknown
from cosmotension.formats.format import Request
from cosmotension.formats.locate import FORMATS, locate
from cosmotension.formats.objects import from_object
from cosmotension.runs.run import Run

_SAYS_NOTHING = re.compile(r"1?|test|chains?|run|output|nf_output(_points)?|\d{4}-\d\d-\d\d_\d+")


def read(source: object, *, format: str | None = None, burn_in: float | None = None) -> Run:
    """The run at a root, in a folder or in any one of its files; or a sampler's result in memory.

    The format is recognised by names and headers, unless `format` or a prefix (`polychord:chains/planck`)
    states it. `burn_in` is the fraction to cut from the start of each Markov chain; by default it is found
    from the log L trace. Nested output is never cut. Parameters are loaded when they are first asked for.
    """
    if burn_in is not None and not (isinstance(burn_in, Real) and 0 <= burn_in < 1):
        raise InputError(f"the burn-in is a fraction of each chain, from 0 to below 1, not {burn_in!r}.")
    if isinstance(source, Run):
        return source
    if not isinstance(source, str | os.PathLike):
        return from_object(source, burn_in)
    given = os.fsdecode(source)
    path, format = split_format(given, format, list(FORMATS))
    try:
        found, root = locate(path, format)
        run = found.read(Request(root, burn_in, stated=bool(format)))
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from error
    except InputError as error:
        if path in str(error) or os.sep in str(error).partition(" ")[0]:  # it names a file already
            raise
        raise InputError(f"{path}: {error}") from error
    return run.with_info(label=run.info.label or _label(path, root), source=given, format=found.name)


def split_format(path: str, format: str | None, valid: list[str]) -> tuple[str, str | None]:
    """The path without any `format:` in front, and the format that either states."""
    prefix = re.match(r"([A-Za-z_-]{2,}):(.+)", path, re.DOTALL)
    if prefix and not any(Path(path).parent.glob(f"{prefix[1]}:*")) and not Path(path).exists():
        if format and format.lower() != prefix[1].lower():
            raise InputError(f"{path} states one format, and format={format!r} another.")
        format, path = prefix[1], prefix[2]
    if not path or "\0" in path:
        raise InputError(f"{path!r} is not a path.")
    if format is not None:
        format = {"cosmomc": "getdist", "hdf5": "cosmotension"}.get(format.lower(), format.lower())
        if format not in valid:
            raise unknown("format", format, valid)
    return os.path.expanduser(path), format  # noqa: PTH111 - Path would drop a root's trailing slash


def _label(path: str, root: str) -> str:
    """The folder's name, if that was given or the root's says nothing; else the root's."""
    if Path(path).is_dir():
        return Path(path).absolute().name
    inside = Path(f"{root}_").absolute()
    name = inside.name.removesuffix(".h5_").removesuffix(".hdf5_").rstrip("_-.")
    return inside.parent.name if _SAYS_NOTHING.fullmatch(name) else name
