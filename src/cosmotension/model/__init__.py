"""Priors and datasets."""
