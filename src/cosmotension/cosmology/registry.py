"""The built-in datasets: what each is made of, and how to load it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from cosmotension.core.arrays import Floats
from cosmotension.core.dataset import Dataset
from cosmotension.core.distributions import Normal
from cosmotension.core.errors import require, unknown
from cosmotension.core.parameters import Columns
from cosmotension.core.prior import Prior
from cosmotension.cosmology import bao, cmb_spectra, planck, sound_horizon, supernovae
from cosmotension.cosmology.downloads import HOST, is_cached, sources
from cosmotension.cosmology.emulator import DomainCheck
from cosmotension.cosmology.lcdm import ALL, BACKGROUND, EXPANSION, MATTER
from cosmotension.cosmology.likelihood import FallOff, Likelihood, Measurement, Term


@dataclass(frozen=True)
class Entry:
    """A dataset, before its files are read."""

    summary: str
    citation: str
    parameters: tuple[str, ...]
    terms: Callable[[bool], list[Term]]  # of `exact`
    file_prefixes: tuple[str, ...] = ()
    nuisance: Callable[[], Prior] = lambda: Prior({})
    domain: tuple[Term, str] | None = None  # the distance from its emulator's domain, and that in words

    @property
    def files(self) -> list[str]:
        return [name for name in sources() if name.startswith(self.file_prefixes)]


def _boss(exact: bool) -> list[Term]:
    from cosmotension.cosmology.growth import f_sigma8

    return [bao.boss_dr12(partial(f_sigma8, exact=exact), exact)]


def _outside_boss(p: Columns) -> Floats:
    from cosmotension.cosmology import growth

    return sound_horizon.outside(p) + 10 * growth.outside(p)


def _des_nuisance() -> Prior:
    from cosmotension.cosmology.des.dataset import NUISANCE

    return NUISANCE


def _calibration() -> Prior:
    return Prior({"A_planck": Normal(1, 0.0025)})


_HORIZON = (sound_horizon.outside, str(sound_horizon.DOMAIN))
_CMB = (cmb_spectra.outside, str(cmb_spectra.DOMAIN))
_PRINCE_2019 = "Prince & Dunkley 2019 (arXiv:1909.05869)"

ENTRIES = {
    "bbn": Entry(
        "The baryon density from nucleosynthesis",
        "Schöneberg 2024 (arXiv:2401.15054)",
        ("ombh2",),
        lambda exact: [Measurement("ombh2", 0.02218, 0.00055)],
    ),
    "boss_dr12": Entry(
        "BOSS DR12 BAO and growth, with 6dF and MGS",
        "Alam et al. 2017 (arXiv:1607.03155); Beutler et al. 2011 (arXiv:1106.3366); "
        "Ross et al. 2015 (arXiv:1409.3242)",
        MATTER,
        _boss,
        ("bao_data/sdss", "bao_data/final_consensus"),
        domain=(_outside_boss, "CosmoMC's default prior"),
    ),
    "des_y1": Entry(
        "DES Y1 galaxy clustering and weak lensing (3x2pt)",
        "DES Collaboration 2018 (arXiv:1708.01530)",
        MATTER,
        lambda exact: [],  # its own package builds it
        ("des_y1/",),
        _des_nuisance,
    ),
    "desi_dr1": Entry(
        "DESI DR1 BAO",
        "DESI Collaboration 2024 (arXiv:2404.03002)",
        BACKGROUND,
        lambda exact: [bao.desi_dr1(exact)],
        ("bao_data/desi_2024",),
        domain=_HORIZON,
    ),
    "desi_dr2": Entry(
        "DESI DR2 BAO",
        "DESI Collaboration 2025 (arXiv:2503.14738)",
        BACKGROUND,
        lambda exact: [bao.desi_dr2(exact)],
        domain=_HORIZON,
    ),
    "planck_2015": Entry(
        "Planck 2015 TT (plik_lite and low ℓ), with a Gaussian on tau",
        f"Planck 2015 XI (arXiv:1507.02704); {_PRINCE_2019}",
        ALL,
        lambda exact: [planck.planck_2015(exact), Measurement("tau", 0.067, 0.022)],
        ("planck_lite/planck2015",),
        _calibration,
        _CMB,
    ),
    "planck_2015_lowl": Entry(
        "Planck 2015 TT at ℓ < 30 alone",
        f"Planck 2015 XI (arXiv:1507.02704); {_PRINCE_2019}",
        ALL,
        lambda exact: [planck.planck_2015_lowl(exact)],
        ("planck_lite/planck2015_low_ell",),
        _calibration,
        _CMB,
    ),
    "planck_2018": Entry(
        "Planck 2018 TT, TE and EE (plik_lite), with low-ℓ TT and EE",
        "Planck 2018 V (arXiv:1907.12875); Prince & Dunkley 2021 (arXiv:2104.05715)",
        ALL,
        lambda exact: [planck.planck_2018(exact)],
        ("planck_lite/planck2018", "planck_low/"),
        _calibration,
        _CMB,
    ),
    "shoes_2018": Entry(
        "H0 from the distance ladder",
        "Riess et al. 2018 (arXiv:1801.01120)",
        (EXPANSION,),
        lambda exact: [Measurement("H0", 73.45, 1.66)],
    ),
    "shoes_2022": Entry(
        "H0 from the distance ladder",
        "Riess et al. 2022 (arXiv:2112.04510)",
        (EXPANSION,),
        lambda exact: [Measurement("H0", 73.04, 1.04)],
    ),
    "union3": Entry(
        "Union3 supernovae, with their magnitude marginalised",
        "Rubin et al. 2023 (arXiv:2311.12098)",
        BACKGROUND,
        lambda exact: [supernovae.union3(exact)],
        ("sn_data/Union3",),
    ),
}
DATASET_NAMES = tuple(ENTRIES)

# Releases of one experiment, or surveys of the same galaxies.
_OVERLAPS = (
    {"planck_2015", "planck_2015_lowl", "planck_2018"},
    {"shoes_2018", "shoes_2022"},
    {"boss_dr12", "desi_dr1", "desi_dr2"},
)


def share_data(first: str, second: str) -> bool:
    """Whether two built-in datasets are known not to be independent."""
    return any({first, second} <= group for group in _OVERLAPS)


@dataclass(frozen=True)
class Listing:
    """What `cosmotension datasets` shows of a dataset."""

    name: str
    summary: str
    parameters: tuple[str, ...]
    nuisance: tuple[str, ...]
    citation: str
    cached: bool
    files: list[dict[str, str]]


def catalogue() -> list[Listing]:
    """Every dataset, described without loading or downloading any."""
    return [
        Listing(
            name,
            entry.summary,
            entry.parameters,
            entry.nuisance().names,
            entry.citation,
            all(map(is_cached, entry.files)),
            [
                {"path": file, "url": f"{HOST}/{sources()[file].address}", "sha256": sources()[file].sha256}
                for file in entry.files
            ],
        )
        for name, entry in ENTRIES.items()
    ]


def load_dataset(name: str, *, exact: bool = False) -> Dataset:
    """A built-in dataset, whose files are downloaded on first use.

    exact: take the theory from CAMB instead of the emulators, at up to seconds a point.
    """
    if name not in ENTRIES:
        raise unknown("dataset", str(name), DATASET_NAMES)
    if exact:
        require("camb", "camb")
    if name == "des_y1":
        from cosmotension.cosmology.des.dataset import des_y1

        return des_y1(exact=exact)
    entry = ENTRIES[name]
    terms, check = entry.terms(exact), None
    if entry.domain and not exact:
        terms, check = [*terms, FallOff(entry.domain[0])], DomainCheck(name, *entry.domain)
    nuisance = entry.nuisance()
    likelihood = Likelihood(name, entry.parameters, terms, nuisance.names)
    return Dataset(likelihood, prior=nuisance, name=name, check=check, citation=entry.citation)
