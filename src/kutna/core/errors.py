"""The one error that a user's fault raises, and help with wording it."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from kutna.core.words import quoted

# The names of a URL's options that hold a password or the like.
SECRET_OPTION = r"(?:\w{0,30}(?:password|passwd|pwd|secret|token)\w{0,30}|odbc_connect)"
# A URL that was taken for a path has only one slash left.
_SECRET = re.compile(rf"(\w:[/\\]{{1,2}}[^\s:/\\]*:)\S+(?=@)|([?&]{SECRET_OPTION}=)[^\s&]+", re.IGNORECASE)


class KutnaError(Exception):
    """A fault in the user's input. The message says where it is, what was found and what to do.

    It never shows the password of a URL that it quotes.
    """

    located = False

    def __init__(self, message: str) -> None:
        super().__init__(_SECRET.sub(r"\1\2***", message))

    def _render_traceback_(self) -> list[str]:
        """A notebook shows the message alone, as the command does: the fault is not in Kutna's frames."""
        return [f"{type(self).__name__}: {self}"]


@contextmanager
def located(where: str) -> Iterator[None]:
    """Start the message of an error raised inside with `where`, unless a step further in has named itself."""
    try:
        yield
    except KutnaError as error:
        if not error.located:
            error.args = KutnaError(f"{where}: {error}").args
            error.located = True
        raise


def unknown(what: str, name: object, known: Iterable[str]) -> KutnaError:
    """An error for a name that does not exist, which suggests the nearest one or lists the choices."""
    choices = list(known)
    folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1)
    if nearest:
        advice = f"Did you mean {folded[nearest[0]]!r}?"
    elif choices:
        advice = f"Choose from {quoted(choices, limit=15, last='or')}."
    else:
        advice = "There are none to choose from."
    return KutnaError(f"There is no {what} {name!r}. {advice}")
