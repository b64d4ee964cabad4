"""The shape of a lensed galaxy: shear maps, populations of shapes, and the marginal P(e | g)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
