"""Database passwords that were typed into a form. They last as long as the server, and reach no file."""

from collections.abc import Mapping
from typing import Any

from kutna.core.database_url import SafeUrl, path_or_safe_url
from kutna.core.errors import KutnaError
from kutna.core.operator import find_operator


class Passwords:
    def __init__(self) -> None:
        self._typed: dict[str, str] = {}

    def taken_from(self, op: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings without passwords. A malformed address may hold one anywhere, so it is left out whole."""
        safe = dict(settings)
        for name in _addresses(op, settings):
            try:
                url = path_or_safe_url(settings[name])
            except KutnaError:
                del safe[name]
                continue
            if isinstance(url, SafeUrl) and url.secrets:
                safe[name], self._typed[str(url)] = str(url), settings[name]
        return safe

    def restored(self, op: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        typed = {name: self._typed.get(settings[name], settings[name]) for name in _addresses(op, settings)}
        return {**settings, **typed}


def _addresses(op: str, settings: Mapping[str, Any]) -> list[str]:
    """The settings that name a database, and those that should name a file but were given a login."""
    try:
        declared = find_operator(op).settings
    except KutnaError:
        return []
    return [
        name
        for name, value in settings.items()
        if name in declared and isinstance(value, str) and declared[name].may_hold_password(value)
    ]
