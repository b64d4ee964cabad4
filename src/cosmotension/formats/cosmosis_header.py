"""The comments of a CosmoSIS chain: column names, `#key=value` settings and the embedded ini files."""

import re
from collections.abc import Iterable, Sequence

from cosmotension.core.distributions import Distribution, LogUniform, TruncatedNormal, Uniform
from cosmotension.core.errors import InputError
from cosmotension.formats.text import is_number, number, words


def column_names(lines: Sequence[str]) -> tuple[int, list[str]]:
    """Which line names the columns, and the names. Some released chains have lost its `#`."""
    for count, line in enumerate(lines[:50]):
        names = words(line.lower().lstrip('"# \t'))
        has_parameter = any(re.fullmatch(r"[\w.+-]+--\S+", name) for name in names)
        if has_parameter and {"post", "like", "weight"} & set(names):
            return count, names
    return 0, []


def short(name: str) -> str:
    """Cosmological parameters go by their own names; others keep the section that tells them apart."""
    return name.removeprefix("cosmological_parameters--")


def settings(comments: Iterable[str]) -> dict[str, str]:
    """The last value of each `key=value`."""
    matches = (re.match(r"#?\s*(\w+)=([^#]*)", comment) for comment in comments)
    return {match[1].lower(): match[2].strip(" \t,;") for match in matches if match}


def embedded(lines: Sequence[str], kind: str) -> dict[str, list[str]] | None:
    """The words of each `section--name` in the embedded ini file of this kind, if there is one."""
    texts = [line.lstrip("#").strip() for line in lines]
    if f"START_OF_{kind}_INI" not in texts or f"END_OF_{kind}_INI" not in texts:
        return None
    found, section = {}, ""
    for text in texts[texts.index(f"START_OF_{kind}_INI") + 1 : texts.index(f"END_OF_{kind}_INI")]:
        if text.startswith("["):
            section = text.strip("[] ")
        elif "=" in text:
            name, _, value = text.partition("=")
            found[f"{section}--{name.strip()}".lower()] = re.split("[;#]", value)[0].split()
    return found


def pipeline(lines: Sequence[str]) -> dict[str, list[str]]:
    """The modules and their options, which all the chains of one run share."""
    stated = embedded(lines, "PARAMS") or {}
    sections = {"pipeline", *map(str.lower, stated.get("pipeline--modules", ()))}
    return {key: value for key, value in stated.items() if key.partition("--")[0] in sections}


def stated_priors(lines: Sequence[str], sampled: Sequence[str]) -> tuple[dict[str, Distribution], bool]:
    """The sampled parameters' priors, and whether only their ranges are known."""
    values, priors = embedded(lines, "VALUES") or {}, embedded(lines, "PRIORS")
    found = {}
    for name in sampled:
        limits = values.get(name, [])
        if len(limits) in (2, 3) and all(map(is_number, limits)):
            stated = (priors or {}).get(name) or ["uniform", limits[0], limits[-1]]
            if distribution := _truncated(stated, number(limits[0]), number(limits[-1])):
                found[short(name)] = distribution
    return found, bool(found) and priors is None


def _truncated(stated: Sequence[str], low: float, high: float) -> Distribution | None:
    """CosmoSIS cuts every prior to the parameter's range, and knows a kind by its first three letters."""
    if len(stated) != 3 or not all(map(is_number, stated[1:])):
        return None
    kind, a, b = stated[0][:3].lower(), number(stated[1]), number(stated[2])
    try:
        if kind in ("gau", "nor"):
            return TruncatedNormal(a, b, low, high)
        if kind in ("uni", "one"):
            return (Uniform if kind == "uni" else LogUniform)(max(a, low), min(b, high))
    except InputError:
        pass
    return None


def fixed_values(lines: Sequence[str]) -> dict[str, float]:
    """The parameters that are given one value, and no range."""
    values = embedded(lines, "VALUES") or {}
    return {
        short(name): number(given[0])
        for name, given in values.items()
        if len(given) == 1 and is_number(given[0])
    }


def likelihood_modules(lines: Sequence[str]) -> dict[str, str]:
    """The pipeline's modules that hold data, with their options.

    Nothing marks them, so they are known by `like` in their name or their file's, or by a data file.
    """
    stated, found = pipeline(lines), {}
    for module in map(str.lower, stated.get("pipeline--modules", ())):
        own = {
            key.partition("--")[2]: given for key, given in stated.items() if key.startswith(f"{module}--")
        }
        file = "".join(own.pop("file", ())).lower()
        if "like" in module + file or any(key.startswith(("data", "like_name")) for key in own):
            options = [f"{key} = {' '.join(given)}" for key, given in sorted(own.items())]
            found[module] = "; ".join([file.rpartition("/")[2], *options])
    return found
