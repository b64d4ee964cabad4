"""The limits and constants of studies, each with its reason."""

MAX_STUDY_BYTES = 1_000_000
MAX_WORKERS = 1024

HELD_BYTES = 150_000_000
"""Finished runs stay in memory up to this size on disk. Beyond it, the least recently used are let go."""
DECISIVE_LOG_B = 2.3
"""Odds of ten to one, by which the evidence must pick one odd one out over another."""
SAME_FIXED_VALUE = 1e-3
"""Fixed values that differ by less than this share are conventions, as are N_eff = 3.044 and 3.046."""

# Reusing a stored run
CHECK_POINTS = 16
"""log L is computed again at this many points across the run, and as many across its posterior."""
CHECK_POINTS_AFTER_EDIT, CALLS_PER_CHECK = 2048, 10
"""An edit to a user's code may touch only a tail, so it gets more: up to a fifth of the run's calls."""

# Sharing out the work, which changes no result
COSTLY_SECONDS = 1e-3
"""Above this cost per point, workers share each batch of one run; below it, each takes whole runs."""
SLOW_SECONDS = 0.05
"""A likelihood that takes this long on two points is not timed on more."""
POINTS_PER_TASK = 16
"""Where each point costs a call of a theory code."""
MPI_GRACE_SECONDS = 2

# Verifying the emulators
MIN_VERIFIED, MAX_VERIFIED = 2, 10_000
NOTABLE_SHIFT, NOTABLE_RMS_CHI2 = 0.1, 1.0
"""CAMB differs notably if it moves log Z or ⟨log L⟩ by the first, or χ² by the second."""
