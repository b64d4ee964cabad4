"""A cluster's mass from a catalogue of galaxy shapes: the catalogue, the halo, the fit and its checks."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
