"""One document's text, whatever its format."""

import io
import re
import threading
import zipfile
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from kutna.core.confinement import require_inside
from kutna.core.errors import KutnaError
from kutna.core.memory import spell_size
from kutna.sources.cells import Notes, Options
from kutna.sources.decoding import as_utf8, encoding_of
from kutna.sources.formats import OLE_START, ZIP_START

SUFFIXES = (".txt", ".text", ".md", ".html", ".htm", ".xhtml", ".xml", ".pdf", ".rtf", ".doc", ".docx")
MOST_BYTES = 2**29
_ENCRYPTED = "It is encrypted. Save a copy with no password."
# Line ends, ligatures, soft hyphens, and the mark that PDFium leaves where a line broke inside a word.
_RESPELLED = {
    "\r\n": "\n",
    "\r": "\n",
    "ﬀ": "ff",
    "ﬁ": "fi",
    "ﬂ": "fl",
    "ﬃ": "ffi",
    "ﬄ": "ffl",
    "\xad": "",
    "\ufffe": "",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# PDFium must not run in two threads at once.
_pdfium = threading.Lock()


@dataclass(frozen=True)
class Document:
    """`texts` holds the whole text, or that of each element picked. `guessed` names an encoding that was a guess."""

    format: str
    texts: list[str]
    guessed: str | None = None
    blank_pages: int = 0


def read_document(path: Path, xpath: str | None, encoding: str | None) -> Document:
    content, suffix = _content(path), path.suffix.lower()
    if content.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in content[:1024]):
        document = _pdf(content)
    elif content[:100].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        document = _rtf(content)
    elif content.startswith(ZIP_START):
        document = _docx(content)
    elif content.startswith(OLE_START):
        document = _word(content, "doc")
    else:
        document = _textual(content, suffix, xpath, encoding)
    if xpath is not None and document.format not in ("HTML", "XML"):
        raise KutnaError(f"It is {document.format}, and xpath needs HTML or XML.")
    if texts := [text for text in map(_tidied, document.texts) if text]:
        return replace(document, texts=texts)
    if document.blank_pages:
        raise KutnaError("It holds only images or blank pages. Run it through OCR first.")
    raise KutnaError("It holds no text." if xpath is None else f"What the xpath {xpath!r} picks holds no text.")


def _content(path: Path) -> bytes:
    require_inside(path)
    try:
        _require_modest(path.stat().st_size, "is")
        if not path.is_file():
            raise KutnaError("It is not a file that can be opened.")
        content = path.read_bytes()
    except OSError as error:
        raise KutnaError(f"{error.strerror}.") from None
    if not content:
        raise KutnaError("It is empty.")
    return content


def _require_modest(size: int, verb: str) -> None:
    if size > MOST_BYTES:
        raise KutnaError(f"It {verb} {spell_size(size)}, and the limit for a document is {spell_size(MOST_BYTES)}.")


def _textual(content: bytes, suffix: str, xpath: str | None, encoding: str | None) -> Document:
    from kutna.sources.documents_markup import markup_format, markup_texts
    from kutna.sources.markup import declared_encoding

    if len(_CONTROL.findall(content, 0, 10_000)) > 1 + min(len(content), 10_000) / 50 and not (
        encoding or encoding_of(content)
    ).lower().startswith("utf-16"):
        raise KutnaError("It is not text, HTML, XML, PDF, RTF, DOC or DOCX.")
    notes = Notes()
    text = as_utf8(content, Options(encoding=encoding), notes, declared_encoding(content))
    guessed = None if encoding else notes.guesses.get("encoding")
    if markup := markup_format(text, suffix):
        return Document(markup, markup_texts(text, markup == "HTML", xpath), guessed)
    if suffix in (".pdf", ".docx"):
        raise _damaged(suffix[1:].upper())
    return Document("text", [text.decode()], guessed)


def _pdf(content: bytes) -> Document:
    import pypdfium2 as pdfium

    pages = []
    try:
        with _pdfium, closing(pdfium.PdfDocument(content)) as pdf:
            for page in pdf:
                with closing(page):
                    pages.append(page.get_textpage().get_text_range().strip())
    except pdfium.PdfiumError as error:
        locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        raise KutnaError(_ENCRYPTED) if locked else _damaged("PDF") from None
    return Document("PDF", ["\n\n".join(filter(None, pages))], blank_pages=pages.count(""))


def _rtf(content: bytes) -> Document:
    from striprtf.striprtf import rtf_to_text

    source = content[content.index(b"{") :]
    if source.count(b"{") - source.count(b"\\{") > source.count(b"}") and not source.rstrip(b"\0 \r\n").endswith(b"}"):
        raise _damaged("RTF")
    if b"\\bin" not in source:
        # Only an escaped letter is read in the document's own code page.
        source = re.sub(rb"[\x80-\xff]", lambda letter: b"\\'%02x" % letter[0][0], source)
    try:
        text = rtf_to_text(source.decode("latin-1"), errors="replace")
    except (ValueError, LookupError, OverflowError):
        raise _damaged("RTF") from None
    # A character beyond the first 65,536, such as an emoji, comes as two halves.
    return Document("RTF", [text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")])


def _docx(content: bytes) -> Document:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise _damaged("DOCX") from None
    if not any(entry.filename.startswith("word/") for entry in entries):
        raise KutnaError("It is a zip file but not a Word document. Unpack it, or save it as DOCX.")
    _require_modest(sum(entry.file_size for entry in entries), "unpacks to")
    pictures = any("media/" in entry.filename for entry in entries)
    document = _word(content, "docx")
    return replace(document, blank_pages=int(pictures and not document.texts[0].strip()))


def _word(content: bytes, format: Literal["doc", "docx"]) -> Document:
    from office_oxide import Document as WordDocument
    from office_oxide import OfficeOxideError

    try:
        return Document(format.upper(), [WordDocument.from_bytes(content, format).plain_text()])
    except OfficeOxideError as error:
        # An encrypted DOCX is wrapped in the container of the older format.
        if "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in content:
            raise KutnaError(_ENCRYPTED) from None
        raise _damaged(format.upper()) from None


def _damaged(format: str) -> KutnaError:
    return KutnaError(f"It is damaged, or not really {format}. Copy or save it again.")


def _tidied(text: str) -> str:
    for written, meant in _RESPELLED.items():
        text = text.replace(written, meant)
    return text.strip()
