"""Parsing XML and HTML, with no entity resolved and nothing fetched."""

import codecs
import re
from typing import Any

from lxml import etree

from kutna.core.errors import KutnaError
from kutna.sources.limits import MOST_DEPTH, too_deep

_DECLARED = re.compile(rb"""(?i)(?:<\?xml[^>]*?encoding|<meta[^>]*?charset)\s*=\s*["']?([\w-]+)""")
_HTML = re.compile(rb"(?i)<(?:!doctype\s+html|html[\s>]|t[dh][\s>])")
_NOT_HTML = re.compile(rb"<(?:\w+:)?Workbook[\s>]|<!\[CDATA\[")
_START_BYTES = 4000
# The parser's own limit. Pages that never close their tags go far deeper than any XML.
_MOST_HTML_DEPTH = 2048


def declared_encoding(content: bytes) -> str | None:
    """The code page that the file names for itself. Whether it is Unicode is plain from its bytes."""
    declared = _DECLARED.search(content, 0, _START_BYTES)
    try:
        encoding = codecs.lookup(declared[1].decode()).name if declared else "utf-8"
    except LookupError:
        return None
    # Browsers read these two as CP1252, and pages count on that.
    return "cp1252" if encoding in ("iso8859-1", "ascii") else None if encoding.startswith("utf") else encoding


def is_html(text: bytes, suffix: str) -> bool:
    start = text[:_START_BYTES]
    return suffix in ("html", "htm", "xhtml") or bool(_HTML.search(start) and not _NOT_HTML.search(start))


def parse(text: bytes, html: bool) -> Any:
    """The root of UTF-8 markup. Names lose their namespaces, so that an xpath needs no prefixes."""
    settings = {"encoding": "utf-8", "remove_comments": True, "remove_pis": True, "no_network": True}
    parser = (
        etree.HTMLParser(huge_tree=True, **settings) if html else etree.XMLParser(resolve_entities=False, **settings)
    )
    try:
        root = etree.fromstring(_with_cells_closed(text) if html else text.strip(), parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise too_deep() from None
        raise KutnaError(f"It is not well-formed XML: {error.msg}. Correct it, or export it again.") from None
    if root is None:
        raise KutnaError("It has no content.")
    if html:
        # The HTML parser forgives anything, but stops without a word at its limit of depth.
        if parser.error_log.filter_from_fatals():
            raise too_deep(_MOST_HTML_DEPTH)
        return root
    if root.xpath("boolean(" + "/*" * (MOST_DEPTH + 1) + ")"):
        raise too_deep()
    if b"<!DOCTYPE" in text and (entity := next(root.iter(etree.Entity), None)) is not None:
        raise KutnaError(f"It uses the entity {entity.text}, and entities are never resolved. Write the text out.")
    for element in root.iter() if b"xmlns" in text else ():
        element.tag = element.tag.rpartition("}")[2]
        for name in [name for name in element.attrib if name[0] == "{"]:
            value = element.attrib.pop(name)
            if "XMLSchema-instance" not in name:
                element.set(name.rpartition("}")[2], value)
    return root


def _with_cells_closed(page: bytes) -> bytes:
    """HTML lets a cell go unclosed, but after `<td><b>x` the parser would put the following cells inside this one."""
    lower = page.lower()
    closed = lower.count(b"<td") == lower.count(b"</td") and lower.count(b"<th") == lower.count(b"</th")
    return page.strip() if closed else re.sub(rb"(?i)<t[dhr][\s>]", rb"</td></th>\g<0>", page.strip())


def elements_at(root: Any, xpath: str) -> list[Any]:
    """A bare name picks the elements of that name anywhere."""
    try:
        found = root.xpath(f"//{xpath}" if re.fullmatch(r"\w[\w.-]*", xpath) else xpath)
    except (etree.XPathError, ValueError) as error:
        raise KutnaError(f"The xpath {xpath!r} is not valid: {error}. Write it like //row, with no prefixes.") from None
    if not isinstance(found, list) or not found or not all(map(etree.iselement, found)):
        tags = dict.fromkeys(element.tag for element in root.iter())
        raise KutnaError(f"The xpath {xpath!r} picks no elements. The file has {', '.join(list(tags)[:12])}.")
    return found
