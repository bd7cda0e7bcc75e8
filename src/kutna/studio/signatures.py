"""What a step's result depends on. While that stays the same, the step need not run again."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from kutna.core.process import NamedStep, Process


def signature_of(step: NamedStep, results: Mapping[str, str]) -> str | None:
    """`results` are ids by step. It is `None` while an input has no result."""
    if any(reference.partition(".")[0] not in results for reference in step.inputs):
        return None
    read = repr((input_ids(step, results), sorted(_stamps(step))))
    return settings_part(step) + hashlib.sha256(read.encode()).hexdigest()


def settings_part(step: NamedStep) -> str:
    """The start of a signature, which needs no results."""
    return repr((step.operator.name, step.settings, step.inputs, step.freeze))


def input_ids(step: NamedStep, results: Mapping[str, str]) -> list[str]:
    return [results[name] + dot + output for name, dot, output in (each.partition(".") for each in step.inputs)]


def has_written(step: NamedStep) -> bool:
    """Whether the files that a step writes are still there."""
    files = (value for name, value in step.settings.items() if step.operator.settings[name].names_file(value))
    return not step.inputs or all(map(os.path.exists, files))


def _stamps(step: NamedStep) -> Iterator[tuple[str, int, int, int]]:
    """What is wrong with a path is for the step to say when it runs."""
    with suppress(OSError, ValueError):
        for path in Process({"": step}).sources:
            # SQLite may keep the latest changes in a file beside the database.
            for file in (path, path.with_name(f"{path.name}-wal")):
                with suppress(OSError):
                    if file.is_file() and (stat := file.stat()).st_size:
                        yield str(file), stat.st_size, stat.st_mtime_ns, stat.st_ino
