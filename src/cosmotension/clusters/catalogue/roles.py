"""Which column of a shape catalogue is which."""

import difflib
import re
from collections.abc import Sequence

from cosmotension.clusters.catalogue.files import Columns
from cosmotension.core.errors import InputError, unknown

REQUIRED = ("ra", "dec", "e1", "e2")

# Usual names, in lower case and without punctuation.
NAMES = {
    "ra": "ra radeg raj2000 ra2000 alpha alphaj2000 alphawinj2000 rightascension coordra ira",
    "dec": "dec decdeg de dedeg decj2000 dej2000 dec2000 delta deltaj2000 deltawinj2000 declination decl "
    "coorddec idec",
    "e1": "e1 g1 eps1 epsilon1 ell1 ellip1 ellipticity1 gamma1 shear1 chi1",
    "e2": "e2 g2 eps2 epsilon2 ell2 ellip2 ellipticity2 gamma2 shear2 chi2",
    "weight": "weight weights w wt wgt shapeweight lensfitweight",
    "noise": "noise sigmae esigma eerr gerr stdnoise sigmanoise shapeerr",
    "e_rms": "erms rmse",
    "m": "m mbias biasm shearbiasm mcorr mcal mcalib mshear shearm multbias multiplicativebias",
    "c1": "c1 biasc1 shearbiasc1 c1bias c1corr addbias1 additivebias1",
    "c2": "c2 biasc2 shearbiasc2 c2bias c2corr addbias2 additivebias2",
    "z": "z redshift zs zsource zsrc zb zphot photoz zbest zmean zspec photozbest",
    "z_err": "zerr zerror sigmaz zsigma dz ez zphoterr photozerr redshifterr redshifterror zstd "
    "zsig sigz zphotsigma photozsigma",
    "pz": "pz pzpdf pdf zpdf pofz",
    "z_grid": "zgrid zbins pzbins pzgrid",
}
_ROLES = {name: role for role, names in NAMES.items() for name in names.split()}
_HSC_PREFIX = re.compile("^i(shapehsm|hsmshape)regauss(derived)?")
# A calibration that was passed over would bias the mass, so names like these need a decision.
_LIKE_CALIBRATIONS = {"c1": "(bias|additive).*1", "m": "bias|multiplicative|respons|^(m[12]|r11|r22)$"}


def plain(name: str) -> str:
    return re.sub(r"[(\[].*[)\]]|[\W_]", "", name).lower()


def role_of(name: str) -> str | None:
    return _ROLES.get(_HSC_PREFIX.sub("", plain(name)))


def _matches(file: Columns, name: str) -> list[str]:
    names = file.table.colnames
    return [name] if name in names else [each for each in names if plain(each) == plain(name)]


def find_column(file: Columns, name: str) -> str:
    """A column by its name, or by its number from 1."""
    names: list[str] = file.table.colnames
    if len(found := _matches(file, name)) == 1:
        return found[0]
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return names[int(name) - 1]
    raise InputError(f"{file.source}: {unknown('column', name, names)}")


def assign_roles(
    file: Columns, entries: list[str], ignored: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Each role's column, and the columns that `entries` name only by their place."""
    names: list[str] = file.table.colnames
    usual = {role: [name for name in names if role_of(name) == role] for role in NAMES}
    stated: dict[str, str] = {}
    renamed: dict[str, str] = {}
    for place, entry in enumerate(entries):
        word, is_pair, name = (part.strip() for part in entry.partition("="))
        role = role_of(word)
        if is_pair:
            if not role:
                raise unknown("column role", word, NAMES)
            name = name and find_column(file, name)
        elif not plain(word):
            continue
        elif file.has_header and _matches(file, word):
            name = find_column(file, word)
            role = role or dict(enumerate([*REQUIRED, "weight"])).get(place)
        elif role and usual[role]:
            continue
        elif place >= len(names):
            raise InputError(f"--columns names {len(entries)} columns, but {file.source} has {len(names)}.")
        elif role_of(names[place]):
            raise InputError(f"{file.source}: {unknown('column', word, names)}")
        else:
            name = renamed[word] = names[place]
            if not role and (near := difflib.get_close_matches(plain(word), NAMES, n=1, cutoff=0.8)):
                raise InputError(
                    f"--columns has {word!r}. Did you mean {near[0]!r}? To skip a column, write _."
                )
        if role in stated:
            raise InputError(f"--columns gives {role} twice.")
        if role:
            stated[role] = name
    for role, found in usual.items():
        found = [name for name in found if name not in stated.values()]
        if role not in stated and role not in ignored and found:
            if len(found) > 1:
                raise InputError(
                    f"{file.source}: {' and '.join(map(repr, found))} could each be {role}. "
                    f"Choose one, as in --columns {role}={found[0]}."
                )
            stated[role] = found[0]
    origins = {role: name for role, name in stated.items() if name and role not in ignored}
    if len(set(origins.values())) < len(origins):
        raise InputError(f"--columns gives one column of {file.source} two roles.")
    if absent := [role for role in REQUIRED if role not in origins]:
        has = f"the columns {', '.join(names[:30])}" if file.has_header else f"{len(names)} unnamed columns"
        raise InputError(
            f"{file.source} has {has}, and none is known to be {' or '.join(absent)}. Give their roles in "
            f"order, as in --columns ra,dec,e1,e2,weight, or by name, as in --columns {absent[0]}=NAME."
        )
    _refuse_unused_calibrations(file, stated)
    return origins, renamed


def _refuse_unused_calibrations(file: Columns, stated: dict[str, str]) -> None:
    unused = [name for name in file.table.colnames if name not in stated.values() and not role_of(name)]
    for role, pattern in _LIKE_CALIBRATIONS.items():
        found = [name for name in unused if re.search(pattern, plain(name))]
        if found and role not in stated:
            raise InputError(
                f"{file.source}: column {found[0]!r} may calibrate the shear. If the measured shear is "
                f"(1 + m) g + c1 + i c2, name those columns, as in --columns {role}={found[0]}. "
                f"To go without, give --columns {role}=."
            )
