"""Predictions for a batch of cosmologies: by quadrature and emulators, or by CAMB."""
