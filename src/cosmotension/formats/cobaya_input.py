"""What Cobaya's YAML file states of a run. It is read as data, and none of its code is run."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cosmotension.core.cobaya_priors import cobaya_distribution
from cosmotension.core.errors import InputError
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Root
from cosmotension.formats.text import contents, parsing


@dataclass(frozen=True)
class CobayaInput:
    """The sampler, the folder of its raw files, the likelihoods' names, and the rest as `Facts`."""

    sampler: str = ""
    raw_folder: str = ""
    likelihoods: tuple[str, ...] = ()
    facts: Facts = field(default_factory=Facts)


def beside(root: Root, ending: str) -> Path | None:
    """One of the run's files. Where the output was named by a folder alone, their names lack the dot."""
    return root.find(f".{ending}" if root.name else ending)


def input_path(root: Root) -> Path | None:
    """The fullest copy of the run's input."""
    return beside(root, "updated.yaml") or beside(root, "full.yaml") or beside(root, "input.yaml")


def load_yaml(path: Path) -> Any:
    """A YAML file's plain data."""
    import yaml

    class Loader(yaml.SafeLoader):  # type: ignore[misc]
        """Passes over the tags of Python objects, and builds none."""

    Loader.add_multi_constructor("", lambda *_: None)
    try:
        return yaml.load(contents(path), Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}.") from error


def read_input(root: Root) -> CobayaInput:
    """What the run's input states, which is nothing if the file is missing."""
    if not (path := input_path(root)):
        return CobayaInput()
    with parsing(path, "Cobaya input"):
        stated = load_yaml(path)
        facts = _parameters(stated)
        if "input.yaml" in path.name.lower():  # it lacks the parameters that likelihoods bring with them
            facts.sampled = None
        sampler, options = next(iter((stated.get("sampler") or {"": None}).items()))
        raw_folder = Path(str((options or {}).get("base_dir") or "")).name
        return CobayaInput(str(sampler), raw_folder, tuple(map(str, stated.get("likelihood") or ())), facts)


def _parameters(stated: dict[str, Any]) -> Facts:
    params = {str(name): entry for name, entry in (stated.get("params") or {}).items()}
    entries = {name: entry for name, entry in params.items() if isinstance(entry, dict)}
    priors = {name: entry["prior"] for name, entry in entries.items() if entry.get("prior")}
    labels = {name: str(entry["latex"]) for name, entry in entries.items() if entry.get("latex")}
    facts = Facts(sampled=tuple(priors), labels=labels)
    # A further prior, given as code, changes that of each parameter that it names, or may name.
    changed: set[str] = set()
    for code in (stated.get("prior") or {}).values():
        changed.update(re.findall(r"\w+", str(code)) if "lambda" in str(code) else priors)
    for name, entry in priors.items():
        if name not in changed:
            with suppress(ValueError, TypeError, LookupError, AttributeError):  # such as a prior of no width
                facts.distributions[name] = cobaya_distribution(entry)
    return facts
