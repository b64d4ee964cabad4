"""The files of Pantheon+, which serve with and without their Cepheid calibrators."""

import numpy as np

from cosmotension.cosmology.downloads import fetch
from cosmotension.cosmology.likelihoods.supernovae import Compressed, compress

FOLDER = "sn_data/PantheonPlus"
TABLE, COVARIANCE = f"{FOLDER}/Pantheon+SH0ES.dat", f"{FOLDER}/Pantheon+SH0ES_STAT+SYS.cov"
MIN_REDSHIFT = 0.01  # below it, peculiar velocities swamp the expansion


def hubble_flow() -> Compressed:
    """The supernovae in the Hubble flow."""
    return _read(calibrated=False)


def with_calibrators() -> Compressed:
    """Those in the Hubble flow, and those whose hosts have Cepheid distances."""
    return _read(calibrated=True)


def _read(calibrated: bool) -> Compressed:
    table = np.genfromtxt(fetch(TABLE), names=True)
    # After a line with its size. It already holds the statistical errors.
    covariance = np.loadtxt(fetch(COVARIANCE), skiprows=1).reshape(len(table), len(table))
    is_calibrator = (table["IS_CALIBRATOR"] == 1) & calibrated
    used = (table["zHD"] > MIN_REDSHIFT) | is_calibrator
    known = np.where(is_calibrator, table["CEPH_DIST"], np.nan)[used]
    rows = table[used]
    return compress(rows["zHD"], rows["zHEL"], rows["m_b_corr"], covariance[np.ix_(used, used)], known)
