"""Faults that the browser tells apart by their status. Any other `KutnaError` is a 400."""

from kutna.core.errors import KutnaError


class NotFound(KutnaError):
    status = 404


class TooLarge(KutnaError):
    status = 413


class Conflict(KutnaError):
    status = 409

    def __init__(self, message: str, revision: str) -> None:
        super().__init__(message)
        self.revision = revision


class Cancelled(BaseException):
    """Ends work that is no longer wanted. No operator's `except Exception` can hold it up."""
