"""Flat ΛCDM in CosmoMC's parameters: its physical cuts and its derived parameters."""

import difflib
from collections.abc import Callable, Collection

import numpy as np

from cosmotension.core.arrays import Bools, Floats
from cosmotension.core.errors import InputError
from cosmotension.core.parameters import Columns, UnknownParameter
from cosmotension.core.prior import Prior
from cosmotension.cosmology.background import max_optical_depth, omega_matter, solve_hubble_constant

EXPANSION = "theta or H0"
BACKGROUND = ("ombh2", "omch2", EXPANSION)
MATTER = (*BACKGROUND, "logA", "ns")
ALL = (*BACKGROUND, "tau", "logA", "ns")

_FIXED = {"mnu", "nnu", "neff", "omk", "omegak", "w", "w0", "wa", "nrun", "yhe", "alens"}
_OTHER_SPELLINGS = {
    "omegabh2": "ombh2",
    "omegach2": "omch2",
    "theta_mc_100": "theta",
    "cosmomc_theta": "theta",
    "tau_reio": "tau",
}


class MissingParameter(UnknownParameter):
    """The prior lacks a cosmological parameter. The arguments are its name and the message."""

    def __str__(self) -> str:
        return str(self.args[1])


def lcdm(prior: Prior) -> Prior:
    """The prior with CosmoMC's cuts, and with H0, omegam, sigma8 and S8 where its parameters give them.

    A sampled theta must give 20 < H0 < 100, and a sampled tau must put reionisation below z = 50.
    """
    names = prior.names
    _check_names(names)
    if "theta" in names:
        require_parameters("theta", BACKGROUND, names)
    derived: dict[str, Callable[[Columns], Floats]] = {}
    if "theta" in names:
        derived["H0"] = solve_hubble_constant
    if not _missing(BACKGROUND, names):
        derived["omegam"] = omega_matter
    if not _missing(MATTER, names):
        derived |= {"sigma8": _sigma8, "S8": _s8}
    for name in derived.keys() & set(names):
        raise InputError(f"{name!r} follows from the other parameters, so it cannot have a prior of its own.")
    cut = derived and ("theta" in names or "tau" in names)
    return prior.extended(Prior({}, where=_physical if cut else None, derived=derived))


def require_parameters(user: str, needed: Collection[str], given: Collection[str]) -> None:
    """Refuse parameters that lack one which `user` needs, and point to a likely misspelling."""
    for name in _missing(needed, given):
        spare = {other.casefold(): other for other in given if other not in (*ALL, "theta", "H0", *needed)}
        near = [match for option in name.split(" or ") for match in _near(option, spare, 0.5)]
        hint = f"Is {spare[near[0]]!r} a misspelling of it?" if near else "Add it to the prior."
        message = f"{user} needs the parameter {name}, which is not among {', '.join(given)}. {hint}"
        raise MissingParameter(name.split()[-1], message)


def _missing(needed: Collection[str], given: Collection[str]) -> list[str]:
    return [name for name in needed if not any(option in given for option in name.split(" or "))]


def _near(name: str, options: Collection[str], cutoff: float) -> list[str]:
    return difflib.get_close_matches(name.casefold(), options, n=1, cutoff=cutoff)


def _check_names(names: Collection[str]) -> None:
    """Other names are welcome, as users' own nuisance parameters, unless they look like a slip."""
    if "theta" in names and "H0" in names:
        raise InputError("theta and H0 fix each other, so give a prior on only one of them.")
    absent = {option.casefold(): option for name in _missing(ALL, names) for option in name.split(" or ")}
    absent |= {other: name for other, name in _OTHER_SPELLINGS.items() if name.casefold() in absent}
    for name in names:
        if name.casefold() in _FIXED:
            raise InputError(
                f"flat ΛCDM fixes {name!r}, and its datasets would ignore this prior. Remove it."
            )
        shuffled = [option for option in absent if sorted(option) == sorted(name.casefold())]
        if name not in ALL and (near := shuffled or _near(name, absent, 0.8)):
            raise InputError(f"unknown parameter {name!r}. Did you mean {absent[near[0]]!r}?")


def _physical(p: Columns) -> Bools:
    allowed = np.isfinite(p["H0"])
    if "tau" in p:
        rest = {name: p[name][allowed] for name in ("ombh2", "omch2", "H0", "tau")}
        allowed[allowed] = rest["tau"] < max_optical_depth(rest)
    return allowed


def _sigma8(p: Columns) -> Floats:
    from cosmotension.cosmology.growth import sigma8

    return sigma8(p)


def _s8(p: Columns) -> Floats:
    return np.asarray(p["sigma8"] * np.sqrt(p["omegam"] / 0.3))
