"""The Poisson likelihood fit, the characteristic limits of ISO 11929, and the result that both assays return."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
