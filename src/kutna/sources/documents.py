"""`read_documents`: a file or a folder of documents, as a table of their text."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from kutna.core import progress
from kutna.core.columns import Role
from kutna.core.errors import KutnaError
from kutna.core.files import expand, reading
from kutna.core.kinds import Kind
from kutna.core.memory import require_memory
from kutna.core.operator import table_operator
from kutna.core.result import Result
from kutna.core.settings import FilePath
from kutna.core.table import Table
from kutna.core.words import count, listed, quoted
from kutna.sources.archives import is_visible
from kutna.sources.documents_text import SUFFIXES, Document, read_document


@table_operator(Kind.SOURCE)
def read_documents(
    source: FilePath, label: bool | str = False, *, xpath: str | None = None, encoding: str | None = None
) -> Table:
    """Read documents into a table with the columns `path` and `text`.

    It reads plain text, HTML, XML, PDF, RTF, DOC and DOCX, and tells them apart by content. In a folder, documents that
    are damaged, encrypted, empty or only images are listed with the reason, and the rest are read.

    Args:
        source: A file, a folder with its sub-folders, or a pattern such as `mail/**/*.txt`.
        label: Make the name of each document's top sub-folder the label. Give a name for that column, or true for
            `folder`.
        xpath: Picks elements of HTML and XML documents, such as `//article`, or their attributes, such as
            `//a/@href`. Each becomes a row.
        encoding: The encoding of plain text, HTML and XML, if the guess is wrong.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("note.html").write_text("<h1>Silver</h1><p>It was mined here.</p>")
        >>> kt.read_documents("note.html").frame.row(0)
        ('note.html', 'Silver\\nIt was mined here.')
    """
    label_name = "folder" if label is True else label or None
    if label_name in ("path", "text"):
        raise KutnaError(f"The label cannot be called {label_name!r}, as another column is. Choose another name.")
    root, files, others = _find(Path(source))
    documents, unreadable = _read_all(root, files, xpath, encoding)

    rows = [(name, text) for name, document in documents.items() for text in document.texts]
    frame = pl.DataFrame(rows, {"path": pl.String, "text": pl.String}, orient="row")
    folders = frame["path"].str.extract(r"^([^/]+)/")
    roles: dict[str, Role] = {"path": "id" if xpath is None else "meta"}
    if label_name:
        if not folders.count():
            raise KutnaError(f"{root} has no documents in sub-folders, so there are no labels. Give the folder above.")
        frame = frame.with_columns(folders.alias(label_name))
        roles[label_name] = "label"

    findings = [*_describe(documents, frame.height if xpath else None), *_describe_left_out(unreadable, others)]
    findings += _describe_folders(folders, label_name)
    faults = pl.DataFrame({"path": list(unreadable), "reason": list(unreadable.values())})
    summary = Result(
        findings=findings,
        metrics={"documents": len(documents), "unreadable": len(unreadable)},
        tables={"Unreadable documents": faults} if unreadable else None,
    )
    return Table(frame, {"text": "text"}).with_roles(roles).described(summary)


def _find(source: Path) -> tuple[Path, list[Path], list[Path]]:
    """The folder that paths are relative to, the files to read, and the files that are not documents."""
    if source.is_dir():
        root, found = source, list(_walk(source, set()))
        wanted = [path.suffix.lower() in SUFFIXES or not path.suffix.strip(".0123456789") for path in found]
    elif pattern := expand(source):
        root, matches = pattern
        found = sorted(path for path in matches if path.is_file() and is_visible(path.relative_to(root).as_posix()))
        wanted = [True] * len(found)
    else:
        with reading(source):
            source.stat()
        return source.parent, [source], []
    if not any(wanted):
        raise KutnaError(
            f"There are no documents in {source}. A folder is searched for {listed(SUFFIXES, limit=20)}; "
            "for other names, give a pattern such as folder/*.log."
        )
    pairs = list(zip(found, wanted, strict=True))
    return root, [path for path, keep in pairs if keep], [path for path, keep in pairs if not keep]


def _walk(folder: Path, above: set[Path]) -> Iterator[Path]:
    """The files below a folder, in order. Links are followed, except back to a folder `above`."""
    above = above | {folder.resolve()}
    with reading(folder):
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    for entry in entries:
        path = folder / entry.name
        if not is_visible(entry.name):
            continue
        if not entry.is_dir() or not os.access(path, os.R_OK | os.X_OK):
            yield path
        elif path.resolve() not in above:
            yield from _walk(path, above)


def _read_all(
    root: Path, files: list[Path], xpath: str | None, encoding: str | None
) -> tuple[dict[str, Document], dict[str, str]]:
    """The documents, and the reason for each that cannot be read, by relative path."""
    documents, unreadable, size = {}, {}, 0
    with progress.task("Documents", len(files)) as advance:
        for path in files:
            name = os.fsencode(path.relative_to(root).as_posix()).decode(errors="backslashreplace")
            try:
                documents[name] = read_document(path, xpath, encoding)
                size += sum(map(len, documents[name].texts))
            except KutnaError as reason:
                unreadable[name] = str(reason)
            require_memory(2 * size, "The documents' text", "Read fewer documents")
            advance()
    if not documents:
        which = path if len(files) == 1 else f"any of the {len(files):,} documents in {root}, such as {name!r}"
        raise KutnaError(f"Cannot read {which}: {unreadable[name]}")
    return documents, unreadable


def _describe(documents: dict[str, Document], elements: int | None) -> Iterator[str]:
    formats = Counter(document.format for document in documents.values())
    picked = "" if elements is None else f"{count(elements, 'element')} from "
    kinds = _tally(formats) if len(formats) > 1 else next(iter(formats))
    yield f"Read {picked}{count(len(documents), 'document')} ({kinds})."
    guessed = Counter(document.guessed.upper() for document in documents.values() if document.guessed)
    if guessed:
        yield f"Some encodings are guesses ({_tally(guessed)}). If accents look wrong, set encoding."
    if scans := {name: document.blank_pages for name, document in documents.items() if document.blank_pages}:
        yield f"No text was found on {count(sum(scans.values()), 'page')} of {quoted(scans, 3)}. Scans need OCR first."


def _describe_left_out(unreadable: dict[str, str], others: list[Path]) -> Iterator[str]:
    if unreadable:
        causes = {name: reason.partition(". ")[0].rstrip(".") for name, reason in unreadable.items()}
        reasons = (f"{name!r} ({cause[0].lower()}{cause[1:]})" for name, cause in causes.items())
        yield f"Left out {count(len(unreadable), 'document')} that could not be read: {listed(reasons, limit=3)}."
    if others:
        suffixes = _tally(Counter(path.suffix.lower() for path in others))
        yield f"Skipped {count(len(others), 'file')} of other kinds ({suffixes})."


def _describe_folders(folders: pl.Series, label: str | None) -> Iterator[str]:
    names = Counter(folders.drop_nulls())
    if label:
        classes = listed(f"{name!r} ({n:,})" for name, n in names.most_common())
        yield f"The label {label!r} is the sub-folder: {classes}."
        if folders.has_nulls():
            yield f"The label is missing in {count(folders.null_count(), 'row')} from outside the sub-folders."
    elif len(names) > 1:
        yield f"The documents lie in {len(names):,} sub-folders. Set label to use their names as classes."


def _tally(counts: Counter[str]) -> str:
    return listed(f"{n:,} {name}" for name, n in counts.most_common())
