"""Training and running models. `Model` needs only the base install; the rest needs the extra `train`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
