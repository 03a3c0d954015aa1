"""Nuclear and atomic data: nuclides with their lines and decay schemes, and the arithmetic of decay."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
