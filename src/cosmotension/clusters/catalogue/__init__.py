"""Shape catalogues: their files, their columns and their calibration."""
