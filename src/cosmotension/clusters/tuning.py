"""The limits, defaults and thresholds of the cluster analysis.

Constants that a Numba kernel reads stay in the kernel's own file, the only one that its cache watches.
"""

import math

# Catalogues
MAX_GALAXIES = 20_000_000
MAX_TEXT_BYTES = 2_000_000_000
MAX_REDSHIFT = 15.0
WRONG_COLUMN_SHARE = 0.9  # with more of its values invalid, a column is taken to be the wrong one
ROWS_AT_ONCE = 8192  # bounds temporary arrays

# Calibration
RESPONSE_RANGE = (0.2, 2.5)  # of a catalogue's mean response
LARGEST_BIAS = 0.5  # a mean m above this is taken to be 1 + m
METADETECTION_STEP = 0.01  # the shear that is applied to each copy
LOOSE_RESPONSE = 0.03  # a measured response with a larger relative error is warned of
WIDEST_EPSILON = 0.33  # per component; real galaxies have 0.25 to 0.29 in ε, and 0.36 to 0.42 in χ
PLAINLY_WIDE = 2.0  # standard errors above that

# Galaxies
DEFAULT_RADII = (0.3, 3.0)  # proper Mpc
FEWEST_GALAXIES = 50
LENSED = 1e-3  # the least ⟨D_ls / D_s⟩ of a galaxy that counts as behind the lens
PHOTO_Z_NODES = 40
NOISE_FLOOR = 0.02
TYPICAL_HALO = (14.8, 4.0)  # log10 M and c, for a template of the signal

# Priors
MASS_RANGE = (13.0, 16.0)
CONCENTRATION_RANGE = (1.0, 20.0)
SIGMA_RANGE = (0.005, 3.0)
CONCENTRATION_SCATTER = 0.35  # in ln c, between simulated clusters of one mass

# The fit
LIVE_POINTS = 100  # refinement, not the live count, sets the errors
TILE_TOLERANCE = 0.002  # on what one tile's error can add to log Z or ⟨log L⟩
ROUGH_TOLERANCE = 0.03  # the same, where only the handedness and the peak are wanted
MAX_TILES = 150
LATTICE_POINTS = 30_000  # for the posterior's means and intervals
RING_WIDTH = 0.1  # in ln R
FREE_EFFECTIVE_SAMPLES = 400
FREE_MAX_CALLS = 6000

# Checks
DECISIVE = math.log(100)  # the log odds that settle a handedness or a detection
PLAIN_SIGNAL = 5.0  # σ; a weaker signal leaves the mass uncertain by about a factor of 2
WRONG_AXES = 4.5  # σ of radial or cross shear
NEGLIGIBLE_LOSS = 0.002  # of the shear, from taking the wrong north
FEWEST_IN_PART = 20
LEAST_SHARE = 0.03  # of the squared signal-to-noise ratio, on each side of a split
MAX_SPLITS = 8
CORE = 0.7  # proper Mpc, within which members are sought
PRIOR_SHIFT = 0.3  # standard deviations by which a wider prior must move the mass to be mentioned
ALARM_P = 0.01  # for the cross shear and the goodness of fit
