"""What a correct answer from a model really costs, and which configuration to pick.

The public names are listed in `__init__.pyi`, where editors and type checkers read them too. Each is imported on first
use, so an analysis does not load the HTTP client and the sandbox's worker does not load pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
