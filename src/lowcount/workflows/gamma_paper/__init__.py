"""`gamma compare`: the tests of the gamma paper (Xie, Wang and Byun, HPGe-Compton Net), for every method."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
