"""The text of HTML and XML documents, as a reader would see it."""

import codecs
import re
from typing import Any

from kutna.core.errors import KutnaError

_UNSEEN = {"script", "style", "template", "noscript", "svg"}
_INLINE = re.compile(
    "a|abbr|acronym|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|label|mark|nobr|q|s|samp|small|span|strike|"
    "strong|sub|sup|time|tt|u|var|wbr"
)
_DECLARED = re.compile(rb"""<(?:\?xml[^>]*encoding|meta[^>]*charset)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)\b", re.I | re.S
)


def markup_format(text: str, suffix: str) -> str | None:
    """`HTML` or `XML`. A text file that merely holds a few tags is neither."""
    if suffix in (".html", ".htm", ".xhtml") or _HTML_START.match(text):
        return "HTML"
    return "XML" if suffix == ".xml" or text.startswith("<?xml") else None


def declared_encoding(content: bytes) -> str | None:
    """The code page that a document names for itself."""
    try:
        declaration = _DECLARED.search(content, 0, 2048)
        name = codecs.lookup(declaration[1].decode()).name if declaration else None
    except LookupError:
        return None
    # Browsers take these two to mean Windows' wider code page.
    return "cp1252" if name in ("iso8859-1", "ascii") else name


def check_xpath(xpath: str) -> None:
    from lxml import etree

    try:
        found = etree.Element("any").xpath(xpath)
    except (etree.XPathError, ValueError) as error:
        raise KutnaError(
            f"The xpath {xpath!r} is not valid: {error}. Write it like //article, with no prefixes."
        ) from None
    if not isinstance(found, list):
        raise KutnaError(f"The xpath {xpath!r} gives one value. Make it pick elements, like //article.")


def markup_texts(text: str, format: str, xpath: str | None) -> list[str]:
    """The whole document's text, or that of each element or attribute that `xpath` picks."""
    root = _parse(text, format)
    picked = [] if root is None else root.xpath(xpath or ".")
    return [str(node) if isinstance(node, str) else _text_of(node, format == "HTML") for node in picked]


def _parse(text: str, format: str) -> Any:
    """The root element. Entities are left as written, nothing is fetched, and names lose their namespaces."""
    from lxml import etree

    options = {"encoding": "utf-8", "remove_comments": True, "remove_pis": True, "no_network": True}
    if format == "HTML":
        parser = etree.HTMLParser(huge_tree=True, **options)
    else:
        parser = etree.XMLParser(resolve_entities=False, **options)
    try:
        root = etree.fromstring(text.strip().encode(), parser)
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
            raise KutnaError(f"it is nested too deeply, or too long in one place, at line {error.lineno}") from None
        raise KutnaError(f"it is not well-formed XML: {error.msg}") from None
    # The HTML parser forgives anything, but stops without a word at its limit of depth.
    if fatal := parser.error_log.filter_from_fatals():
        raise KutnaError(f"it is nested too deeply or damaged at line {fatal[0].line}")
    if format == "XML":
        for element in root.iter(etree.Element):
            element.tag = element.tag.rpartition("}")[2]
    return root


def _text_of(top: Any, html: bool) -> str:
    """A line for each block, with tabs between a table's cells."""
    from lxml import etree

    pieces = []
    # For each open element: what parts it from its neighbours, whether it keeps line breaks, and whether it is prose.
    opened = [("", False, False)]
    walk = etree.iterwalk(top, events=("start", "end"))
    for event, node in walk:
        if event == "start":
            _, verbatim, in_prose = opened[-1]
            gap = _html_gap(node.tag) if html else "" if in_prose else "\n"
            opened.append((gap, verbatim or not html or node.tag == "pre", not html and _is_prose(node)))
            text = node.text
            if html and node.tag in _UNSEEN and node is not top:
                walk.skip_subtree()
                text = None
        else:
            gap = opened.pop()[0]
            text = None if node is top else node.tail
        pieces += [gap, re.sub(r"[^\S\n]+" if opened[-1][1] else r"\s+", " ", text or "")]
    lines = (re.sub(r" *\t\s*", "\t", line).strip() for line in re.sub("  +", " ", "".join(pieces)).split("\n"))
    return "\n".join(filter(None, lines))


def _html_gap(tag: str) -> str:
    return "" if tag in _UNSEEN or _INLINE.fullmatch(tag) else "\t" if tag in ("td", "th") else "\n"


def _is_prose(node: Any) -> bool:
    """Whether an XML element has words of its own, so that the elements inside it only mark up a sentence."""
    return any(text and not text.isspace() for text in (node.text, *(child.tail for child in node)))
