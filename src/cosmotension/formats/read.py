"""Read a run from any supported sampler's files or results."""

import os
import re
from numbers import Real
from pathlib import Path

from cosmotension.core.errors import InputError, unknown
from cosmotension.core.notes import Note
from cosmotension.formats import native
from cosmotension.formats.locate import FORMATS, locate
from cosmotension.formats.objects import from_object
from cosmotension.runs.burn_in import without_burn_in
from cosmotension.runs.run import Run

_SAYS_NOTHING = re.compile(r"1?|test|chains?|run|output|nf_output(_points)?|\d{4}-\d\d-\d\d_\d+")


def read(source: object, *, format: str | None = None, burn_in: float | None = None) -> Run:
    """Read a run from a sampler's files, or from its result in memory.

    Args:
        source: A run's root, its folder or any one of its files; or a sampler's result; or a run.
        format: The format, where names and headers do not settle it. A prefix states it too, as in
            `polychord:chains/planck`.
        burn_in: The fraction to cut from the start of each Markov chain. By default it is found from the
            log L trace, unless it has been cut already. Nested output is never cut.

    Returns:
        The run. The parameters of a wide table are loaded when they are first asked for.

    Raises:
        InputError: If the files are damaged, do not fit together, or could be of more than one format.
    """
    if burn_in is not None and not (isinstance(burn_in, Real) and 0 <= burn_in < 1):
        raise InputError(f"the burn-in is a fraction of each chain, from 0 to below 1, not {burn_in!r}.")
    if isinstance(source, Run):
        return without_burn_in(source, burn_in) if burn_in else source
    if not isinstance(source, str | os.PathLike):
        return without_burn_in(from_object(source), burn_in)
    given = os.fsdecode(source)
    path, format = split_format(given, format, list(FORMATS))
    try:
        found, root = locate(path, format)
        run = found.read(root)
        if burn_in or found.name != native.FORMAT:  # our own file opens as it was stored
            run = without_burn_in(run, burn_in)
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from error
    except InputError as error:
        if path in str(error) or os.sep in str(error).partition(" ")[0]:  # it names a file already
            raise
        raise InputError(f"{path}: {error}") from error
    if format and format != found.name:
        note = Note(
            "other-format", f"the files are in the format {found.name}, not {format}, and were read so."
        )
        run = run.with_info(warnings=(*run.info.warnings, note))
    return run.with_info(label=run.info.label or _label(path, root.text), source=given, format=found.name)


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
