"""The fast theory: quadratures for the background, and emulators of CAMB for the rest."""

from collections.abc import Mapping

from cosmotension.core.arrays import Floats
from cosmotension.cosmology.parameters import LCDM_VALUES
from cosmotension.cosmology.theory import background, cmb_spectra, growth, sound_horizon
from cosmotension.cosmology.theory.des import emulator as des
from cosmotension.cosmology.theory.des.limber import TableSource
from cosmotension.cosmology.theory.des.survey import Survey
from cosmotension.cosmology.theory.emulator import Domain, load_weights


class EmulatedTheory:
    """A `Theory` that takes microseconds per point."""

    name = "emulated"
    domains: Mapping[str, Domain] = {
        "sound_horizon": Domain(sound_horizon.outside, str(sound_horizon.DOMAIN), covers=tuple(LCDM_VALUES)),
        "cmb": Domain(cmb_spectra.outside, str(cmb_spectra.DOMAIN)),
        "growth": Domain(growth.outside, str(growth.DOMAIN), covers=growth.COVERS),
        "des": Domain(des.outside, str(des.DOMAIN), falls_by_itself=True),
    }

    expansion = staticmethod(background.expansion)
    sound_horizon = staticmethod(sound_horizon.sound_horizon)
    cmb_amplitudes = staticmethod(cmb_spectra.features)
    f_sigma8 = staticmethod(growth.f_sigma8)

    def cmb_design(self, windows: Floats) -> Floats:
        return cmb_spectra.coefficients() @ windows

    def des_tables(self, survey: Survey) -> TableSource:
        return des.EmulatedTables(load_weights("des_y1"))
