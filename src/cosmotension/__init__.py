"""Do these datasets agree? The tension statistics of Handley & Lemos (2019), arXiv:1902.04029."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
