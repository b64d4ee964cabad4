"""Cosmological models, the theory that predicts their observables, and the built-in datasets."""
