"""Kutna, a data-mining workbench.

The export list is `__init__.pyi`. Each name's module is imported on first use, which keeps start-up short.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
