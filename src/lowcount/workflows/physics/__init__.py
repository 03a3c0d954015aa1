"""`tritium physics`: the simulations behind Figs. 3 to 6 of the tritium paper, arXiv:2508.00532, beside its numbers."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
