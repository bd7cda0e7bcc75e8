"""Telling a file's format by its content, and handing it to its reader. Each reader is imported on first use."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import polars as pl

from kutna.core.errors import KutnaError
from kutna.sources.cells import Cells, Notes, Options
from kutna.sources.decoding import as_utf8, encoding_of
from kutna.sources.frames import stored

ZIP_START, OLE_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DOCUMENT = "a document, not a table. Read its text with read_documents"
_NOT_TABLES = {
    rb"%PDF-\d|\{\\rtf": _DOCUMENT,
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP": "an image. Run it through OCR first",
    rb"SQLite format 3\0": "an SQLite database. Read it with read_sql, or give --query",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "packed in a way that cannot be opened here. Unpack it first",
    rb"PARE[\0-\x1f]": "an encrypted Parquet file. Save a copy with no encryption",
    rb"version https://git-lfs": "only a pointer to a file in Git LFS. Fetch the file with git lfs pull",
}
_START_BYTES = 4000
# Bytes that no text has in any number.
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19]")
_MARKUP = re.compile(rb"(?i)\s*<(?:[?!]|[a-z_\x80-\xff][\w:.\x80-\xff-]*(?:\s+[\w:.\x80-\xff-]+\s*=|\s*/?>\s*<))")
_JSON = re.compile(
    rb'(?:\s*(?://|#)[^\r\n]*+)*+\s*(?:\{\s*(?:"(?:[^"\\\n]|\\.)*"\s*:|\})|\[\s*(?:[\[{"]|\]\s*$|(?:-?[\d.eE+-]+|null)\s*,))'
)
_ARFF = re.compile(rb"(?i)(?:\s*%[^\r\n]*+)*+\s*@(?:relation|attribute)\s")
_FENCED = re.compile(rb"\s*```\w*\s*\n(.*)\n```\s*", re.DOTALL)


def read_content(content: bytes, name: str, options: Options, notes: Notes) -> Cells:
    """The cells of one unpacked file. Its `name` only settles what the content leaves open."""
    suffix = name.rpartition(".")[2].lower()
    if not content:
        raise KutnaError("The file is empty. Save or export it again.")
    for start, what in _NOT_TABLES.items():
        if re.match(start, content[:100]):
            raise KutnaError(f"It is {what}.")
    if content.startswith((b"PAR1\x15", b"PAR1\x19", b"ARROW1\0")) or content[:4] == content[-4:] == b"PAR1":
        format, reader = ("Parquet", pl.read_parquet) if content.startswith(b"PAR1") else ("Arrow", pl.read_ipc)
        return columnar_cells(lambda: reader(content), format)
    if content.startswith((ZIP_START, OLE_START)):
        from kutna.sources.spreadsheets import read_workbook

        return read_workbook(content, options, notes)
    if _MARKUP.match(content[:_START_BYTES].removeprefix(b"\xef\xbb\xbf")):
        return _markup(content, suffix, options, notes)
    if options.encoding is None and _is_binary(content[:_START_BYTES]):
        raise KutnaError("It is not text, a spreadsheet or Parquet, or it is damaged. Export it as CSV.")

    text = as_utf8(content, options, notes)
    start = text[:_START_BYTES]
    if start.lstrip().startswith(b"```") and (fenced := _FENCED.fullmatch(text)):
        text, start = fenced[1], fenced[1][:_START_BYTES]
    if options.delimiter is None or suffix in ("xml", "json", "jsonl", "arff"):
        if _MARKUP.match(start) or (suffix in ("xml", "html", "htm") and b"<" in start):
            return _markup(text, suffix, options, notes, decoded=True)
        if _JSON.match(start) or (suffix in ("json", "jsonl", "ndjson") and start.lstrip()[:1] in (b"[", b"{")):
            from kutna.sources.json_records import read_json

            return read_json(text, options, notes)
        if _ARFF.match(text) or (suffix == "arff" and b"@data" in text.lower()):
            from kutna.sources.arff import read_arff

            return read_arff(text.decode(), notes)
    from kutna.sources.delimited import read_delimited

    return read_delimited(text, options, notes)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Start the message of an error raised inside with the file's name."""
    try:
        yield
    except KutnaError as error:
        raise KutnaError(f"{name}: {error}") from None


def _is_binary(start: bytes) -> bool:
    return len(_CONTROL.findall(start)) > max(2, len(start) // 20) and not encoding_of(start).startswith("utf-16")


def columnar_cells(read: Callable[[], pl.DataFrame], format: str) -> Cells:
    try:
        frame = read()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise KutnaError(f"It is a damaged {format} file, perhaps cut short. Copy or export it again.") from None
    # pandas saves an unnamed index under this name. Row numbers say nothing, but other labels do.
    if (index := frame.get_column("__index_level_0__", default=None)) is not None:
        frame = frame.drop(index.name)
        if not index.dtype.is_integer():
            frame.insert_column(0, index.alias(index.name if "index" in frame.columns else "index"))
    return Cells(stored(frame), typed=True)


def _markup(content: bytes, suffix: str, options: Options, notes: Notes, decoded: bool = False) -> Cells:
    from kutna.sources import markup

    text = content if decoded else as_utf8(content, options, notes, markup.declared_encoding(content))
    if markup.is_html(text, suffix):
        from kutna.sources.html_tables import read_html

        return read_html(markup.parse(text, html=True), options, notes)
    root = markup.parse(text, html=False)
    if root.tag == "Workbook" and root.find("Worksheet") is not None and options.xpath is None:
        from kutna.sources.spreadsheets import read_xml_workbook

        return read_xml_workbook(root, options, notes)
    from kutna.sources.xml_records import read_records

    return read_records(root, options, notes)
