"""The text of HTML and XML documents, as a reader would see it."""

import re
from typing import Any

from lxml import etree

from kutna.sources.markup import elements_at, parse

_UNSEEN = {"script", "style", "template", "noscript", "svg"}
_INLINE = re.compile(
    "a|abbr|acronym|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|label|mark|nobr|q|s|samp|small|span|strike|"
    "strong|sub|sup|time|tt|u|var|wbr"
)
_HTML_START = re.compile(rb"(?is)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)\b")
_PART_OF_ELEMENT = re.compile(r"(?s)(?P<elements>.*?[^/])(?:/+(?:text\(\)|@(?P<attribute>[\w-]+)))?")


def markup_format(text: bytes, suffix: str) -> str | None:
    """`HTML` or `XML`. A text file that merely holds a few tags is neither."""
    if suffix in (".html", ".htm", ".xhtml") or _HTML_START.match(text):
        return "HTML"
    return "XML" if suffix == ".xml" or text.startswith(b"<?xml") else None


def markup_texts(text: bytes, html: bool, xpath: str | None) -> list[str]:
    """The whole document's text, or that of each element or attribute that `xpath` picks."""
    root = parse(text, html)
    path = _PART_OF_ELEMENT.fullmatch(xpath or "")
    elements = elements_at(root, path["elements"]) if path else [root]
    if path and path["attribute"]:
        return [element.get(path["attribute"], "") for element in elements]
    return [_text_of(element, html) for element in elements]


def _text_of(top: Any, html: bool) -> str:
    """A line for each block, with tabs between a table's cells."""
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
