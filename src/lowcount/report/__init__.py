"""HTML pages: the reports of assays and calibrations, and the tables and figures that they are made of."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
