import io
import json
import zipfile
from pathlib import Path

import pytest

import kutna as kt
from kutna.sources import documents_text

CZECH = "Příliš žluťoučký kůň úpěl ďábelské ódy"


def pdf(*pages, trailer=""):
    """A PDF with a line of text on each page. Readers rebuild the index that it leaves out."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", ""]
    for text in pages:
        drawing = f"BT /F 12 Tf 20 50 Td ({text}) Tj ET" if text else "0 0 50 50 re f"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
            f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        ]
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    body = "".join(f"{n} 0 obj\n{content}\nendobj\n" for n, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def docx(text):
    from office_oxide import create_from_markdown

    create_from_markdown(text, "docx", "made.docx")
    return Path("made.docx").read_bytes()


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def folder(files):
    for name, content in files.items():
        Path("docs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("docs", name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return "docs"


def texts(name, content, **settings):
    return kt.read_documents(Path(folder({name: content}), name), **settings)["text"].to_list()


CONTRACT = {"read_documents": lambda _: kt.read_documents(folder({"a/1.txt": "One", "b/2.txt": "", "3": "x"}), True)}


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.txt", f"{CZECH}\r\nend\r\n".encode("cp1250"), f"{CZECH}\nend"),
        ("a.txt", CZECH.encode("utf-16"), CZECH),
        ("a.txt", "<b>Great</b> ﬁlm<br />", "<b>Great</b> film<br />"),
        ("a.html", '<meta charset="koi8-r"><p>Привет'.encode("koi8-r"), "Привет"),
        ("a.xml", f'<?xml version="1.0" encoding="ISO-8859-2"?><a>{CZECH}</a>'.encode("iso8859-2"), CZECH),
        ("a.xml", "<r><to>Ann</to><p>A <i>fi</i>ne day<!-- no --></p></r>", "Ann\nA fine day"),
        (
            "page.doc",
            "<!DOCTYPE html><title>T</title><style>p{}</style><p>A <b>bo</b>ld\n &amp; <script>x()</script>true<br>one"
            "<table><tr><td>1</td> <td>2</td><tr><td>3</table><pre>a\nb</pre>",
            "T\nA bold & true\none\n1\t2\n3\na\nb",
        ),
        ("a.html", "<font>" * 1000 + "deep", "deep"),
        ("rich.doc", r"{\rtf1\ansi\ansicpg1250 Plze\'f2 \u-10179?\u-8704?\par two}", "Plzeň 😀\ntwo"),
        ("raw.rtf", r"{\rtf1\ansi\ansicpg1250 Plzeň}".encode("cp1250"), "Plzeň"),
        ("scan.txt", pdf("One", "Two"), "One\n\nTwo"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_formats_are_told_by_content(name, content, text):
    assert texts(name, content) == [text]


def test_word_documents():
    assert texts("new.doc", docx(CZECH)) == [CZECH]


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O<{'11' * 32}>/U<{'22' * 32}>>>/ID[<01><01>]"
FAULTY = {
    "locked.pdf": (pdf("Secret", trailer=LOCK), "It is encrypted"),
    "locked.docx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "It is encrypted"),
    "scan.pdf": (pdf("", ""), "only images"),
    "cut.pdf": (pdf("One")[:60], "damaged, or not really PDF"),
    "words.pdf": ("Not found", "damaged, or not really PDF"),
    "cut.docx": (zipped("word/document.xml", "<w/>")[:50], "damaged, or not really DOCX"),
    "cut.doc": (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged, or not really DOC\\."),
    "cut.rtf": (r"{\rtf1\ansi {\b Half of", "damaged, or not really RTF"),
    "sheet.docx": (zipped("xl/workbook.xml", "<w/>"), "not a Word document"),
    "photo.txt": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "It is not text"),
    "empty.txt": ("", "It is empty"),
    "blank.html": (" ", "no content|no text"),
    "open.xml": ("<a><b></a>", "not well-formed"),
    "deep.xml": ("<a>" * 5000 + "x" + "</a>" * 5000, "nested"),
    "deep.html": ("<div>" * 5000 + "x", "nested"),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_document_gets_its_reason(name):
    content, reason = FAULTY[name]
    with pytest.raises(kt.KutnaError, match=f"Cannot read .*{name}: .*({reason})"):
        texts(name, content)


def test_in_a_folder_the_unreadable_are_listed_and_the_rest_are_read():
    good = {"spam/old/2.pdf": pdf("Win", ""), "ham/1.txt": "Hello", "loose": "Hi"}
    ignored = {".hidden.txt": "x", "ham/~$lock.docx": "x", "ham/photo.png": "x"}
    table = kt.read_documents(folder(good | ignored | {name: c for name, (c, _) in FAULTY.items()}), label="kind")
    assert table.frame.rows() == [
        ("ham/1.txt", "Hello", "ham"),
        ("loose", "Hi", None),
        ("spam/old/2.pdf", "Win", "spam"),
    ]
    assert (table.roles, table.types["text"]) == ({"path": "id", "text": "regular", "kind": "label"}, "text")
    assert table.tables["Unreadable documents"]["path"].to_list() == sorted(FAULTY)
    told = " ".join(table.findings)
    assert all(part in told for part in (f"Left out {len(FAULTY)} doc", "1 page of 'spam/old/2.pdf'", "(1 .png)"))


def test_a_pattern_picks_files_of_any_name():
    folder({"a/1.log": "One", "a/2.txt": "Two", "b/c/3.log": "Three"})
    assert kt.read_documents("docs/**/*.log", label=True).frame.rows() == [
        ("a/1.log", "One", "a"),
        ("b/c/3.log", "Three", "b"),
    ]
    for source, message in [("docs/b", "no documents in"), ("docs/*.pdf", "no documents in"), ("doc", "no file")]:
        with pytest.raises(kt.KutnaError, match=message):
            kt.read_documents(source)
    with pytest.raises(kt.KutnaError, match="no labels"):
        kt.read_documents("docs/a", label=True)


def test_xpath_gives_a_row_for_each_element():
    feed = '<feed xmlns="urn:x"><entry id="1"><title>A</title><p>B</p></entry><entry id="2">C</entry></feed>'
    assert texts("feed.xml", feed, xpath="//entry") == ["A\nB", "C"]
    assert texts("feed.xml", feed, xpath="//entry/@id") == ["1", "2"]
    assert texts("a.html", "<nav>Menu</nav><p class=x>One</p>tail", xpath="//p[@class='x']") == ["One"]
    for xpath, message in [
        ("//entry[", "not valid"),
        ("count(//p)", "picks no elements"),
        ("//entry/@x", "holds no text"),
    ]:
        with pytest.raises(kt.KutnaError, match=message):
            texts("feed.xml", feed, xpath=xpath)
    with pytest.raises(kt.KutnaError, match="xpath needs HTML or XML"):
        texts("a.txt", "words", xpath="//p")


def test_entities_are_not_resolved():
    Path("private.txt").write_text("private")
    declarations = f'<!ENTITY file SYSTEM "{Path("private.txt").resolve().as_uri()}">'
    with pytest.raises(kt.KutnaError, match="uses the entity &file;, and entities are never resolved"):
        texts("a.xml", f"<!DOCTYPE a [{declarations}]><a>x &file;</a>")


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(documents_text, "MOST_BYTES", 1024)
    with pytest.raises(kt.KutnaError, match="It is 2 KB, and the limit for a document is 1 KB"):
        texts("long.txt", "x" * 2048)
    with pytest.raises(kt.KutnaError, match="It unpacks to 4 KB"):
        texts("packed.docx", zipped("word/document.xml", " " * 4096))


def test_real_documents(shared):
    files = json.loads((shared / "files" / "EXPECTED.json").read_text(encoding="utf-8"))["files"]
    documents = {name: expected for name, expected in files.items() if "contains" in expected}
    assert documents
    for name, expected in documents.items():
        text = " ".join(kt.read_documents(shared / "files" / name)["text"][0].split())
        assert all(phrase in text for phrase in expected["contains"]), name
        assert not any(phrase in text for phrase in [*expected.get("lacks", []), "\ufffe"]), name
