"""The example processes, which the studio offers and `example:NAME` names."""

from pathlib import Path

from kutna.core.errors import unknown

NAMES = ("iris", "wine", "digits", "clusters", "baskets", "reviews")
PREFIX = "example:"


def example_path(name: str) -> Path:
    if name not in NAMES:
        raise unknown("example", name, NAMES)
    return Path(__file__).with_name(f"{name}.yaml")


def or_example(path: Path) -> Path:
    """The path itself, unless it is `example:NAME`."""
    return example_path(str(path).removeprefix(PREFIX)) if str(path).startswith(PREFIX) else path
