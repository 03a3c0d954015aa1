"""Spectrum files: one parser per format, and `read`, which tells the format by content."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
