"""Stochastic optimisation, and variable selection that prices collection against prediction errors."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
