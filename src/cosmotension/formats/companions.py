"""The small files that lie beside a chain: names, ranges and logged evidences."""

import re
from pathlib import Path

from cosmotension.core.errors import InputError
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Root
from cosmotension.formats.text import contents, entries, is_number, number


def read_paramnames(path: Path) -> Facts:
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
    return Facts(names=tuple(labels), sampled=tuple(sampled), labels=labels)


def name_columns(path: Path | None, count: int, facts: Facts) -> None:
    """Name `count` columns, in a format whose statistics do not depend on its `.paramnames` file.

    A program that drove the sampler may have named them already, or only the sampled ones, which come first.
    """
    named = read_paramnames(path) if path else None
    if len(facts.names) == count:
        return
    if named and len(named.names) == count:
        facts.names, facts.sampled = named.names, facts.sampled or named.sampled
        facts.labels = named.labels | facts.labels
        return
    if named:
        facts.warn(
            "names-unused", f"{path} has {len(named.names)} names for {count} columns, and was not used."
        )
    facts.number_columns(count)
    sampled = facts.sampled or ()
    facts.names = (*sampled, *facts.names[len(sampled) :])[:count]


def read_ranges(root: Root, facts: Facts) -> None:
    """Lines of a name and two limits, with N for none."""
    path, limits = root.find(".ranges"), {}
    for line, entry in entries(path) if path else ():
        name, *words = entry.split()
        if len(words) < 2 or not all(word in ("N", "None") or is_number(word) for word in words[:2]):
            raise InputError(f"{path}, line {line}: expected a name and two limits. Mend or remove the line.")
        limits[name] = tuple(number(word) if is_number(word) else None for word in words[:2])
    facts.set_limits(limits)


def read_evidence(path: Path | None, pattern: str, facts: Facts) -> None:
    """Record the value and error that `pattern` captures in a sampler's log, or warn that it has none."""
    if path is None:
        return
    # A number at the very end of the file may have lost digits.
    match = re.search(pattern + r"(?=\s)", contents(path), re.MULTILINE)
    if match:
        facts.set_evidence(*(number(word) if is_number(word) else None for word in match.groups()))
    if facts.log_z is None:
        facts.warn("evidence-unreadable", f"{path} holds no readable evidence.")
