"""Galaxy shapes behind a cluster: shear maps, populations, marginals, halos and catalogues."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
