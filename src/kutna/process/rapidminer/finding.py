"""Files that a process names by their places on its writer's computer."""

import re
from pathlib import Path
from urllib.parse import unquote

from kutna.core.confinement import require_inside
from kutna.core.errors import KutnaError
from kutna.process.rapidminer.call import Call

TABLES = (".csv", ".xlsx", ".xls", ".parquet", ".arff", ".tsv", ".tab", ".ods", ".txt", ".data", ".dat", ".json")
# What may lie beside a table under its name, and is none.
_NO_TABLE = re.compile(r"\.(rmp|ioo|md|properties|rmhdf5table|ya?ml|py|kutna|aml|pdf|png|jpe?g|docx?|names|log)")


def last_part(location: str) -> str:
    """The name at the end of a Windows or Unix path, a repository entry or an address."""
    if re.match(r"\w\w+://", location):
        location = unquote(location.partition("?")[0])
    name = re.sub(r'[\x00-\x1f:*?"<>|]', "_", re.split(r"[/\\]", location.rstrip("/\\"))[-1]).strip()[:200]
    return name if name.strip(".") else "unnamed"


def find(call: Call, location: str, suffixes: tuple[str, ...], is_path: bool = False) -> Path | None:
    """The file itself, or else one of its name in a folder of sources, with the first of `suffixes` that there is."""
    name, folders = last_part(location), [call.graph.files[-1].parent, *call.graph.places.sources]
    # A path that starts with two slashes is another computer's, and is not tried.
    if is_path and re.match(r"(/(?![/\\])|[A-Za-z]:[/\\])", location) and Path(location).is_absolute():
        folders.append(Path(location).parent)
    stems = {name.casefold(), *([Path(name).stem.casefold()] if is_path else [])}

    def rank(path: Path) -> tuple[bool, int, str]:
        suffix = path.suffix.lower()
        return path.name != name, suffixes.index(suffix) if suffix in suffixes else len(suffixes), path.name

    def fits(path: Path) -> bool:
        wanted = path.suffix.lower() in suffixes or (
            suffixes is TABLES and not _NO_TABLE.fullmatch(path.suffix.lower())
        )
        return wanted and path.is_file() and bool({path.name.casefold(), path.stem.casefold()} & stems)

    found = (min(filter(fits, listing(folder)), key=rank, default=None) for folder in folders)
    return next(filter(None, found), None)


def listing(folder: Path) -> list[Path]:
    try:
        require_inside(folder)
        return list(folder.iterdir())
    except (OSError, KutnaError):
        return []


def source(call: Call, location: str, suffixes: tuple[str, ...] = TABLES, is_path: bool = False) -> Path:
    """Where a source is, or else where it is expected, with a remark."""
    if found := find(call, location, suffixes, is_path):
        return found
    name = last_part(location)
    call.remark("source", f"No file for {name!r} was found beside the process or in --data.")
    return call.graph.places.sources[0] / (name if is_path and Path(name).suffix else name + suffixes[0])


def output(call: Call, name: str) -> str:
    """A path in the folder of outputs that no other step writes."""
    taken = {str(step.settings.get("path")).casefold() for step in call.graph.steps.values()}
    taken.add(str(call.graph.places.out / "report.html").casefold())
    path, copy = call.graph.places.out / name, 1
    while str(path).casefold() in taken:
        copy += 1
        path = call.graph.places.out / f"{Path(name).stem}_{copy}{Path(name).suffix}"
    return str(path)
