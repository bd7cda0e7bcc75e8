"""The one error that a user's fault raises, and help with wording it."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from kutna.core.words import quoted


class KutnaError(Exception):
    """A fault in the user's input. The message says where it is, what was found and what to do."""

    located = False


@contextmanager
def located(where: str) -> Iterator[None]:
    """Start the message of an error raised inside with `where`, unless a step further in has named itself."""
    try:
        yield
    except KutnaError as error:
        if not error.located:
            error.args = (f"{where}: {error}",)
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
