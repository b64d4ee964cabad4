"""DES Y1: cosmic shear, galaxy-galaxy lensing and clustering (Abbott et al. 2018)."""
