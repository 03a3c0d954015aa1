"""Tritium in water frozen on a CCD: from frames to clusters, a calibration and an activity."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
