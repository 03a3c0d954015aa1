"""Geant4 itself as an engine for the slab set-ups. It needs the extra `geant4` and three of Geant4's data sets."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
