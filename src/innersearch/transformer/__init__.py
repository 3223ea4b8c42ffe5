"""The model class of section 2.3, and ways to evaluate it. Nothing here knows of trees."""

import lazy_loader

# So that `innersearch.gates` is found before anything has imported it.
__getattr__, _, _ = lazy_loader.attach(__name__, submodules=["gates"])
