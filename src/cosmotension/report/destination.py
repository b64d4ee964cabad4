"""Where a report goes, checked before the work that fills it."""

import os
import tempfile
from pathlib import Path

from cosmotension.core.errors import InputError


def checked_destination(path: str | os.PathLike[str]) -> Path:
    """The path, if a page can be written there. The suffix keeps a slip from replacing a chain or a study."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in {".html", ".htm"}:
        raise InputError(f"a report's name ends in .html, and {target} does not. Try report.html.")
    try:
        if target.is_dir():
            raise InputError(f"cannot write the report {target}: it is a folder. Choose another name.")
        tempfile.TemporaryFile(dir=next(each for each in target.absolute().parents if each.exists())).close()
    except OSError as error:
        raise InputError(
            f"cannot write the report {target}: {error.strerror}. Choose another place."
        ) from error
    return target
