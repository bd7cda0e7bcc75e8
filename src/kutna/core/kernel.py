"""The one way to declare a Numba kernel: compiled on first use, cached on disk, and free of the GIL."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from kutna.core import progress

F = TypeVar("F", bound=Callable[..., Any])

# Lets sums be reordered, and so vectorised. Unlike `fastmath=True`, it keeps NaN and infinity meaningful.
_REORDER = {"reassoc", "contract", "arcp", "nsz"}
_NO_CACHE = "Compiling for this machine, with nowhere to keep the result. Set NUMBA_CACHE_DIR to a folder of your own."


def kernel(function: F) -> F:
    return _compiled(function)


def summing_kernel(function: F) -> F:
    """A kernel whose floating-point sums may be taken in any order."""
    return _compiled(function, fastmath=_REORDER)


def lean_kernel(function: F) -> F:
    """A kernel that makes no arrays. It counts no references either, so passing it many arrays costs nothing."""
    return _compiled(function, _nrt=False)


def inlined(function: F) -> F:
    """A helper that is compiled into the kernels that call it. Numba's cache follows edits only within their file."""
    return cast(F, register_jitable(forceinline=True, error_model="numpy", no_cfunc_wrapper=True)(function))


def _compiled(function: F, **options: Any) -> F:
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    try:
        # From a read-only install, Numba caches in the user's cache folder.
        compiled._cache = _BestEffortCache(function)
    except RuntimeError:
        _CompileNotice.text = _NO_CACHE
    return cast(F, compiled)


class _BestEffortCache(FunctionCache):  # type: ignore[misc]
    """What `cache=True` gives, except that a full disk does not stop the work."""

    def save_overload(self, *entry: object) -> None:
        with suppress(OSError):
            super().save_overload(*entry)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    text = "Compiling for this machine. This happens only once, and takes some seconds."

    def on_start(self, _: object) -> None:
        progress.note(self.text)

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
