"""Transformers that run tree search in their own tokens.

`__init__.pyi` lists the public names. Each is imported on first use, so that start-up is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
