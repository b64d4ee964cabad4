"""What Cobaya's YAML file states of a run. It is read as data, and none of its code is run."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from cosmotension.core.cobaya_priors import cobaya_distribution
from cosmotension.core.errors import InputError
from cosmotension.core.quantities import possible_meanings
from cosmotension.formats import tuning
from cosmotension.formats.facts import Facts
from cosmotension.formats.root import Root
from cosmotension.formats.text import contents, is_number, number, parsing

NO_DATA = "one"
"""Cobaya's likelihood that is 1 everywhere."""
_NOT_ABOUT_DATA = ("path", "speed", "version", "stop_at_error", "delay", "type", "aliases", "python_path")


@dataclass(frozen=True)
class CobayaInput:
    """The sampler, the folder of its raw files, the likelihoods' names, and the rest as `Facts`."""

    sampler: str = ""
    raw_folder: str = ""
    likelihoods: tuple[str, ...] = ()
    facts: Facts = field(default_factory=lambda: Facts(program="cobaya"))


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
        likelihoods = {str(name): options for name, options in (stated.get("likelihood") or {}).items()}
        facts.data = {name: _as_text(options) for name, options in likelihoods.items() if name != NO_DATA}
        if "input.yaml" in path.name.lower():  # it lacks the parameters and options that likelihoods bring
            facts.sampled, facts.data = None, dict.fromkeys(facts.data, "")
        sampler, options = next(iter((stated.get("sampler") or {"": None}).items()))
        raw_folder = Path(str((options or {}).get("base_dir") or "")).name
        return CobayaInput(str(sampler), raw_folder, tuple(likelihoods), facts)


def _parameters(stated: dict[str, Any]) -> Facts:
    params = {str(name): entry for name, entry in (stated.get("params") or {}).items()}
    entries = {name: entry for name, entry in params.items() if isinstance(entry, dict)}
    priors = {name: entry["prior"] for name, entry in entries.items() if entry.get("prior")}
    labels = {name: str(entry["latex"]) for name, entry in entries.items() if entry.get("latex")}
    facts = Facts(program="cobaya", sampled=tuple(priors), labels=labels, fixed=_fixed(stated, params))
    for name, entry in entries.items():
        # A derived parameter's limits serve only for plots, but H0's are also those of CAMB's search.
        if name == "H0" and name not in priors and "min" in entry and "max" in entry:
            facts.unstated = f"limits on {name}, which is derived"
        if aliases := entry.get("renames"):
            facts.renames[name] = (aliases,) if isinstance(aliases, str) else tuple(filter(_is_word, aliases))
    # A further prior, given as code, changes that of each parameter that it names, or may name.
    changed: set[str] = set()
    for key, code in (stated.get("prior") or {}).items():
        facts.unstated = f"the entry {key} of Cobaya's prior block"
        changed.update(re.findall(r"\w+", str(code)) if "lambda" in str(code) else priors)
    for name, entry in priors.items():
        if name not in changed:
            with suppress(ValueError, TypeError, LookupError, AttributeError):  # such as a prior of no width
                facts.distributions[name] = cobaya_distribution(entry)
    return facts


def _fixed(stated: dict[str, Any], params: dict[str, Any]) -> dict[str, float]:
    """The fixed parameters, and those of the theory codes' arguments that are cosmological quantities."""
    values: dict[str, Any] = {}
    for options in (stated.get("theory") or {}).values():
        arguments = options.get("extra_args") or {} if isinstance(options, dict) else {}
        values |= {name: value for name, value in arguments.items() if possible_meanings(str(name))}
    values |= {
        name: entry.get("value") if isinstance(entry, dict) else entry for name, entry in params.items()
    }
    # YAML takes 1e-9 for a word.
    return {
        name: number(str(value))
        for name, value in values.items()
        if _is_word(value) and is_number(str(value))
    }


def _as_text(options: Any) -> str:
    """A likelihood's options that can change its value. Of a table or a list, only a digest is kept."""
    if not isinstance(options, dict):
        return str(options) if _is_word(options) else ""
    parts = []
    for key, value in options.items():
        if key not in _NOT_ABOUT_DATA and "params" not in str(key) and value is not None:
            parts.append(f"{key} = {value if _is_word(value) else _digest(value)}")
    return "; ".join(sorted(parts))


def _digest(value: Any) -> str:
    """YAML's aliases can make a small file spell a vast value, so only the start of it is taken."""
    pieces = islice(json.JSONEncoder(default=str, skipkeys=True).iterencode(value), tuning.DIGESTED_PIECES)
    return hashlib.sha256("".join(pieces).encode()).hexdigest()[:8]


def _is_word(value: Any) -> bool:
    return isinstance(value, str | int | float)
