"""The small files that lie beside a chain: names, ranges and logged evidences."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cosmotension.core.distributions import Uniform
from cosmotension.core.errors import InputError
from cosmotension.core.estimate import Estimate
from cosmotension.core.prior import Prior
from cosmotension.formats.text import contents, entries, find, is_number, number


@dataclass(frozen=True)
class Names:
    """The names of a chain's parameter columns. `sampled` is None where nothing tells it from derived."""

    all: tuple[str, ...]
    sampled: tuple[str, ...] | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @classmethod
    def numbered(cls, count: int, *warnings: str) -> "Names":
        return cls(tuple(f"p{i}" for i in range(count)), warnings=warnings)


def read_paramnames(path: Path) -> Names:
    """Lines of a name, with `*` if it is derived, and its LaTeX."""
    labels: dict[str, str] = {}
    sampled = []
    for line, entry in entries(path):
        if spaced := re.match(r"([^\t\\#]+) \t [^#]", entry):  # MontePython's names may hold spaces
            entry = "_".join(spaced[1].split()) + entry[spaced.end(1) :]
        word, *label = entry.split(maxsplit=1)
        if (name := word.rstrip("*")) in labels:
            raise InputError(f"{path}, line {line}: {name!r} is named twice. Rename one of them.")
        labels[name] = "".join(label).partition("#")[0].replace("!", "\\").strip().strip("$")
        if name == word:
            sampled.append(name)
    return Names(tuple(labels), tuple(sampled), {name: label for name, label in labels.items() if label})


def optional_names(path: Path | None, count: int) -> Names:
    """Names for `count` columns of a format whose statistics do not depend on them."""
    if path is None:
        return Names.numbered(count)
    names = read_paramnames(path)
    if len(names.all) != count:
        return Names.numbered(
            count, f"{path} has {len(names.all)} names for {count} columns, and was not used."
        )
    return names


def read_ranges(root: str, names: Names) -> Prior | None:
    """Lines of a name and two limits, with N for none."""
    if not (path := find(root, ".ranges")):
        return None
    limits = {}
    for line, entry in entries(path):
        name, *words = entry.split()
        if len(words) < 2 or not all(word in ("N", "None") or is_number(word) for word in words[:2]):
            raise InputError(f"{path}, line {line}: expected a name and two limits. Mend or remove the line.")
        limits[name] = tuple(number(word) if is_number(word) else None for word in words[:2])
    return prior_from_limits(limits, names)


def prior_from_limits(limits: Mapping[str, tuple[float | None, ...]], names: Names) -> Prior | None:
    """Uniform between the limits of each sampled parameter that has both."""
    uniform = {}
    for name in names.sampled or ():
        low, high = limits.get(name, (None, None))
        if low is not None and high is not None and -math.inf < low < high < math.inf:
            uniform[name] = Uniform(low, high)
    return Prior(uniform) if uniform else None


def evidence(value: float | None, error: float | None = None) -> Estimate | None:
    """A logged evidence, as far as its numbers are usable."""
    if value is None or not abs(value) < 1e29:
        return None
    return Estimate(float(value), float(error) if error is not None and 0 < error < math.inf else None)


def logged_evidence(path: Path | None, pattern: str) -> tuple[Estimate | None, list[str]]:
    """The value and error that `pattern` captures in a sampler's log, or a warning that it has none."""
    if path is None:
        return None, []
    match = re.search(
        pattern + r"(?=\s)", contents(path), re.MULTILINE
    )  # a number at the very end may be cut
    if match and is_number(match[1]):
        found = evidence(number(match[1]), number(match[2]) if is_number(match[2]) else None)
        if found:
            return found, []
    return None, [f"{path} holds no readable evidence."]
