"""Warnings, each with a code that programs can rely on when its wording changes."""

from typing import Self

POSTERIOR_AS_LIKELIHOOD = "posterior-as-likelihood"
"""The code of the warning that a source's prior could not be taken out of its log L."""
UNFINISHED = "unfinished-run"
"""The code of the warning that a sampler stopped early, or that its files are cut short."""


class Note(str):
    """The text of a warning. `code` names its kind, in lower case with hyphens: `unfinished-run`."""

    code: str

    def __new__(cls, code: str, text: str) -> Self:
        note = super().__new__(cls, text)
        note.code = code
        return note

    def __reduce__(self) -> tuple[type["Note"], tuple[str, str]]:
        return Note, (self.code, str(self))

    def about(self, label: str) -> "Note":
        """The same warning, with the name of the run that it concerns in front."""
        return Note(self.code, f"{label}: {self}")
