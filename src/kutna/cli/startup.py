"""Keeping the command quick to start."""

import sys

_UNUSED = ("sklearn", "pandas", "pyarrow", "dask", "matplotlib")


class LeanLightGBM:
    """An import hook that hides from LightGBM the optional libraries whose wrappers Kutna never calls.

    LightGBM would import them all, which takes longer than mining a small table. It goes without them as if they
    were not installed, so only the command does this: in a user's own Python, the wrappers must stay.
    """

    def find_spec(self, name: str, *_: object) -> None:
        if name in _UNUSED:
            caller = sys._getframe(1)
            while caller.f_back and caller.f_code.co_filename.startswith("<frozen importlib"):
                caller = caller.f_back
            if caller.f_globals.get("__package__") == "lightgbm":
                raise ModuleNotFoundError(name)
