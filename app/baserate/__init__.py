"""Proper scores, decompositions and leaderboards for forecasts.

`score`, `diagnose`, `compare` and `recalibrate` work on a frame or a file, `rules` scores plain
arrays, and `Client` calls a running service.
"""

import lazy_loader

# `__init__.pyi` lists the names. Each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
